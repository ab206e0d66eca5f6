// Samples where a program spends its CPU time, without counters or privileges. It is preloaded, or
// linked into a static program. Each process appends to files in the folder $CCWRAP_SAMPLES:
//   NAME.samples  per sample, the program counter and then each counter's rise since the last sample
//   NAME.maps     copies of /proc/self/maps
// $CCWRAP_SAMPLE_EVENTS lists perf events as TYPE:CONFIG. One that cannot be opened reads as 0.
// With $CCWRAP_SAMPLE_PERIOD, in nanoseconds, it goes by the wall clock, which is finer than the kernel's ticks.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { EVENTS = 3 };
static char samples_path[4096], maps_path[4096];
static int counters[EVENTS];
static uint64_t before[EVENTS], taken;

// Files are opened for each write, since the program may close or reuse any descriptor.
static int append_to(const char *path) { return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600); }

static void copy_maps(void) {
    char buffer[1024];
    int from = open("/proc/self/maps", O_RDONLY | O_CLOEXEC), to = append_to(maps_path);
    for (ssize_t length; (length = read(from, buffer, sizeof buffer)) > 0 && write(to, buffer, length) > 0;) {}
    close(from);
    close(to);
}

static uint64_t program_counter(const ucontext_t *context) {
#if defined __x86_64__
    return context->uc_mcontext.gregs[REG_RIP];
#elif defined __aarch64__
    return context->uc_mcontext.pc;
#elif defined __riscv
    return context->uc_mcontext.__gregs[REG_PC];
#else
#error "ccwrap cannot sample programs on this architecture"
#endif
}

static void sample(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    int saved = errno;
    uint64_t record[1 + EVENTS] = {program_counter(context)}, now, id;
    for (int i = 0; i < EVENTS; i++)
        if (counters[i] >= 0 && !syscall(SYS_ioctl, counters[i], PERF_EVENT_IOC_ID, &id) &&
            read(counters[i], &now, sizeof now) == sizeof now)
            record[1 + i] = now - before[i], before[i] = now;
    int file = append_to(samples_path);
    (void)!write(file, record, sizeof record);
    close(file);
    // Again and again, for libraries that are loaded later and for programs that never run a destructor.
    if (!(taken & (taken - 1))) copy_maps();
    taken++;
    errno = saved;
}

static void open_counters(void) {
    const char *events = getenv("CCWRAP_SAMPLE_EVENTS");
    for (int i = 0, used; i < EVENTS; i++) {
        struct perf_event_attr event = {.size = sizeof event, .inherit = 1, .exclude_kernel = 1, .exclude_hv = 1};
        counters[i] = -1, before[i] = 0;
        if (events && sscanf(events, "%u:%llu%n", &event.type, &event.config, &used) == 2)
            counters[i] = syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC), events += used;
    }
}

static void start(void) {
    const char *folder = getenv("CCWRAP_SAMPLES");
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    snprintf(samples_path, sizeof samples_path, "%s/%d-%ld.samples", folder, getpid(), now.tv_nsec);
    snprintf(maps_path, sizeof maps_path, "%s/%d-%ld.maps", folder, getpid(), now.tv_nsec);
    taken = 0;
    open_counters();
    // SIGURG is ignored by default, and this kind of timer ends at exec, so a new program is never killed by it.
    struct sigaction action = {.sa_sigaction = sample, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG};
    const char *fine = getenv("CCWRAP_SAMPLE_PERIOD");
    struct itimerspec period = {{0, fine ? atol(fine) : 1000000}, {0, 1}};
    timer_t timer;
    if (!sigaction(SIGURG, &action, NULL) &&
        !timer_create(fine ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID, &event, &timer)) {
        period.it_value.tv_nsec += now.tv_nsec % 1000000;
        timer_settime(timer, 0, &period, NULL);
    }
}

__attribute__((constructor)) static void begin(void) {
    int saved = errno;
    if (getenv("CCWRAP_SAMPLES")) start(), pthread_atfork(NULL, NULL, start);
    errno = saved;
}

__attribute__((destructor)) static void end(void) {
    if (taken) copy_maps();
}
