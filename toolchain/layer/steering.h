// Makes two devices change places wherever the program lists devices: those that CCWRAP_OPENCL_ORIGIN and
// CCWRAP_OPENCL_TARGET name. Every device is still there, so a program that looks for one by name finds it.
enum { MOST = 64 };  // platforms, devices of one, and a context's properties
static cl_device_id origin, target;

static void find_pair(void) {
    const char *from = getenv("CCWRAP_OPENCL_ORIGIN"), *to = getenv("CCWRAP_OPENCL_TARGET");
    cl_platform_id platforms[MOST];
    cl_device_id devices[MOST];
    cl_uint count = 0, own, origins = 0;
    if (!from || !to || !*to || below->clGetPlatformIDs(MOST, platforms, &count)) return;
    for (cl_uint p = 0; p < count && p < MOST; p++) {
        if (below->clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, &own)) continue;
        for (cl_uint d = 0; d < own && d < MOST; d++) {
            char *name = device_name(devices[d]);
            if (name && !strcmp(name, from)) origin = devices[d], origins++;
            if (name && !strcmp(name, to) && !target) target = devices[d];
            free(name);
        }
    }
    if (origins != 1) target = NULL;
}

static bool is_steered(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return pthread_once(&once, find_pair), target;
}

static cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices, cl_uint *count) {
    cl_uint found = 0;
    cl_int status = below->clGetDeviceIDs(platform, type, room, devices, devices ? &found : count);
    if (status || !devices) return status;
    for (cl_uint n = 0; n < found && n < room && is_steered(); n++)
        devices[n] = devices[n] == origin ? target : devices[n] == target ? origin : devices[n];
    if (count) *count = found;
    return status;
}

typedef void (*Notify)(const char *, const void *, size_t, void *);

static cl_context noted(cl_context context, const cl_context_properties *properties) {
    cl_uint count = 0;
    if (context) below->clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES, sizeof count, &count, NULL);
    if (count > 1) tally[HABITS] |= ONE_PLATFORM;
    for (; context && properties && *properties; properties += 2)
        if (*properties != CL_CONTEXT_PLATFORM) tally[HABITS] |= UNSEEN;
    return context;
}

// A device that has changed places may be of another platform than the one that the program names.
static cl_context create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                                 Notify notify, void *data, cl_int *status) {
    cl_context_properties own[MOST + 1] = {0};
    bool has_moved = properties && devices && count && is_steered() && (*devices == origin || *devices == target);
    for (size_t n = 0; has_moved && n < MOST && (own[n] = properties[n]); n += 2)
        own[n + 1] = own[n] == CL_CONTEXT_PLATFORM ? (cl_context_properties)platform_of(*devices) : properties[n + 1];
    return noted(below->clCreateContext(has_moved ? own : properties, count, devices, notify, data, status), properties);
}

static cl_context create_context_of_type(const cl_context_properties *properties, cl_device_type type, Notify notify,
                                         void *data, cl_int *status) {
    cl_platform_id platform = NULL;
    cl_device_id devices[MOST];
    cl_uint count;
    for (const cl_context_properties *at = properties; at && *at; at += 2)
        if (*at == CL_CONTEXT_PLATFORM) platform = (cl_platform_id)at[1];
    if (is_steered() && !list_devices(platform, type, MOST, devices, &count) && count <= MOST)
        return create_context(properties, count, devices, notify, data, status);
    return noted(below->clCreateContextFromType(properties, type, notify, data, status), properties);
}

static void start_steering(cl_icd_dispatch *ours) {
    ours->clGetDeviceIDs = list_devices;
    ours->clCreateContext = create_context, ours->clCreateContextFromType = create_context_of_type;
}
