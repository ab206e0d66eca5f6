// What a program needs to count its own runs; see plugin/Profile/Counting.h. Each module's counters live in a file,
// so that they survive any kind of exit, and add up over processes.
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)

// Shows that this binary ran.
__attribute__((constructor(101))) static void mark(void) { close(open(MARK, O_WRONLY | O_CREAT, 0600)); }

void ccwrap_share(uint64_t *counts, uint64_t bytes, const char *path) {
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) return;
    mmap(counts, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0);
    close(file);
}

void ccwrap_called(uint64_t *counts, void *const *callees, uint64_t count, void *callee) {
    uint64_t place = 0;
    while (place < count && callees[place] != callee) place++;
    counts[place]++;
}
