// The counters of a program whose loops count their iterations. They live in the file $CCWRAP_COUNTS,
// so that they survive any kind of exit, and add up over processes.
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((visibility("hidden"), aligned(65536))) uint64_t ccwrap_counts[8192];

__attribute__((constructor(101))) static void share(void) {
    const char *path = getenv("CCWRAP_COUNTS");
    int file = path ? open(path, O_RDWR) : -1;
    if (file < 0) return;
    mmap(ccwrap_counts, sizeof ccwrap_counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0);
    close(file);
}
