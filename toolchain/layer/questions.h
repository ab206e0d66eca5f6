// Questions to the driver, and to `ccwrap opencl run` on the socket that CCWRAP_OPENCL_SOCKET names.
#include <sys/socket.h>
#include <sys/un.h>

enum { PATIENCE = 300 };  // seconds to wait for an answer
static const cl_icd_dispatch *below;

// The answer to one question about an object, as a string that the caller frees.
#define TEXT(call, ...)                                                                    \
    ({                                                                                     \
        size_t size = 0;                                                                   \
        char *text = below->call(__VA_ARGS__, 0, NULL, &size) ? NULL : calloc(size + 1, 1); \
        if (text && below->call(__VA_ARGS__, size, text, NULL)) free(text), text = NULL;   \
        text;                                                                              \
    })

// Sends these strings, each with its terminator, and returns all that comes back.
static char *ask(const char *const *fields, size_t count) {
    struct sockaddr_un address = {AF_UNIX};
    const char *path = getenv("CCWRAP_OPENCL_SOCKET");
    int peer = path && strlen(path) < sizeof address.sun_path ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    if (peer < 0) return NULL;
    strcpy(address.sun_path, path);
    setsockopt(peer, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){PATIENCE}, sizeof(struct timeval));
    bool is_well = !connect(peer, (struct sockaddr *)&address, sizeof address);
    for (size_t field = 0; field < count && (is_well = is_well && fields[field]); field++)
        for (ssize_t at = 0, size = strlen(fields[field]) + 1, sent; is_well && at < size; at += sent > 0 ? sent : 0)
            is_well = (sent = send(peer, fields[field] + at, size - at, MSG_NOSIGNAL)) >= 0 || errno == EINTR;
    shutdown(peer, SHUT_WR);
    char *answer = NULL, piece[4096];
    size_t length;
    FILE *kept = open_memstream(&answer, &length);
    for (ssize_t got; kept && is_well && (got = recv(peer, piece, sizeof piece, 0));)
        is_well = got > 0 ? fwrite(piece, 1, got, kept) == (size_t)got : errno == EINTR;
    if (kept) fclose(kept);
    close(peer);
    if (!is_well) free(answer);
    return is_well ? answer : NULL;
}

static cl_platform_id platform_of(cl_device_id device) {
    cl_platform_id platform = NULL;
    return below->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL), platform;
}

// As `name_of` in ccwrap/opencl/devices.py. The caller frees it.
static char *device_name(cl_device_id device) {
    char *platform = TEXT(clGetPlatformInfo, platform_of(device), CL_PLATFORM_NAME);
    char *own = TEXT(clGetDeviceInfo, device, CL_DEVICE_NAME), *name = NULL;
    if (platform && own && asprintf(&name, "%s: %s", platform, own) < 0) name = NULL;
    return free(platform), free(own), name;
}
