// Ask ccwrap which OpenCL device is fastest for a launch. Include this in C or C++; there is nothing to link.
// It runs `ccwrap opencl predict` from the PATH, which takes about a second, so ask once and keep the answer.
#ifndef CCWRAP_OPENCL_H
#define CCWRAP_OPENCL_H
#include <CL/cl.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" char **environ;
#else
extern char **environ;
#endif

// Runs the command with `input`, and puts its first line in `line`, or nothing.
static inline void ccwrap_ask_(const char *const *argv, const char *input, char *line, size_t room) {
    int ends[2], has_started;
    size_t at = 0, size = strlen(input);
    ssize_t moved;
    pid_t child;
    posix_spawn_file_actions_t actions;
    line[0] = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], 0), posix_spawn_file_actions_adddup2(&actions, ends[1], 1);
    has_started = !posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions), close(ends[1]);
    while (at < size && ((moved = send(ends[0], input + at, size - at, MSG_NOSIGNAL)) > 0 || errno == EINTR))
        at += moved > 0 ? (size_t)moved : 0;
    shutdown(ends[0], SHUT_WR), at = 0;
    while (at + 1 < room && (moved = read(ends[0], line + at, room - 1 - at)) && (moved > 0 || errno == EINTR))
        at += moved > 0 ? (size_t)moved : 0;
    line[at] = 0, line[strcspn(line, "\n")] = 0;
    close(ends[0]);
    while (has_started && waitpid(child, NULL, 0) < 0 && errno == EINTR) {}
}

static inline void ccwrap_sizes_(char *text, const char *option, cl_uint dimensions, const size_t *sizes) {
    text += sprintf(text, "%s=", option);
    for (cl_uint d = 0; sizes && d < dimensions; d++) text += sprintf(text, d ? "x%zu" : "%zu", sizes[d]);
}

// `options` are those of clBuildProgram, and `arguments` the integer ones, as "n=512,radius=3". Both may be NULL, as
// may `local_size`. Returns NULL if there is no prediction, and ccwrap then says why on standard error.
static inline cl_device_id ccwrap_predict_device(const char *source, const char *kernel, const char *options,
                                                 const char *arguments, cl_uint dimensions, const size_t *global_size,
                                                 const size_t *local_size, size_t transfer_bytes) {
    char whole[80], local[80], transfer[80], flags[8192], best[1024], owner[500], own[500], name[1024];
    const char *argv[] = {"ccwrap", "opencl", "predict", "-", "--best", whole, local, transfer, flags,
                          "--kernel", kernel ? kernel : "", "--arguments", arguments ? arguments : "", NULL};
    cl_platform_id platforms[64];
    cl_device_id devices[64];
    cl_uint count = 0, found;
    if (!source || !global_size || dimensions < 1 || dimensions > 3) return NULL;
    if (snprintf(flags, sizeof flags, "--options=%s", options ? options : "") >= (int)sizeof flags) return NULL;
    ccwrap_sizes_(whole, "--global", dimensions, global_size), ccwrap_sizes_(local, "--local", dimensions, local_size);
    ccwrap_sizes_(transfer, "--transfer", 1, &transfer_bytes);
    ccwrap_ask_(argv, source, best, sizeof best);
    if (clGetPlatformIDs(64, platforms, &count)) return NULL;
    for (cl_uint p = 0; p < count && p < 64; p++) {
        if (clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof owner, owner, NULL) ||
            clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &found))
            continue;
        for (cl_uint d = 0; d < found && d < 64; d++) {
            if (clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof own, own, NULL)) continue;
            snprintf(name, sizeof name, "%s: %s", owner, own);
            if (!strcmp(name, best)) return devices[d];
        }
    }
    return NULL;
}
#endif
