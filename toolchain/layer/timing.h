// Times a launch by the device's own clock. A stopwatch is a counter that gets its nanoseconds, and is 0 until then.
// That needs a queue with profiling, so with CCWRAP_OPENCL_TIMING each gets it. The program is not told.
static const uint64_t NO_TIME = UINT64_MAX;
static bool adds_profiling;

// One that has profiling only for the layer.
typedef struct {
    Entry entry;
    size_t size;  // of the properties that the program gave
    cl_queue_properties properties[];
} Queue;

static void stop(cl_event event, cl_int status, void *stopwatch) {
    cl_ulong start, end;
    bool is_known = status == CL_COMPLETE &&
                    !below->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) &&
                    !below->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    tally[(size_t)stopwatch] = is_known && end >= start ? end - start + 1 : NO_TIME;
}

static void start_stopwatch(size_t stopwatch, cl_event event) {
    if (!event || below->clSetEventCallback(event, CL_COMPLETE, stop, (void *)stopwatch)) tally[stopwatch] = NO_TIME;
}

static bool have_stopped(size_t first, size_t count) {
    while (count && tally[first + count - 1]) count--;
    return !count;
}

static cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties, cl_int *status) {
    bool is_added = adds_profiling && !(properties & CL_QUEUE_PROFILING_ENABLE);
    cl_command_queue queue = is_added ? below->clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE, status) : NULL;
    return enter(queue, sizeof(Queue)), queue ? queue : below->clCreateCommandQueue(context, device, properties, status);
}

static cl_command_queue create_queue_with(cl_context context, cl_device_id device, const cl_queue_properties *given, cl_int *status) {
    size_t count = 0, at = 0;
    while (given && given[count]) count += 2;
    while (at < count && given[at] != CL_QUEUE_PROPERTIES) at += 2;
    cl_queue_properties own[count + 3], bits = at < count ? given[at + 1] : 0;
    for (size_t n = 0; n < count + 3; n++) own[n] = n < count ? given[n] : 0;
    own[at] = CL_QUEUE_PROPERTIES, own[at + 1] = bits | CL_QUEUE_PROFILING_ENABLE;
    bool is_added = adds_profiling && !(bits & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
    cl_command_queue handle = is_added ? below->clCreateCommandQueueWithProperties(context, device, own, status) : NULL;
    size_t size = given ? (count + 1) * sizeof *given : 0;
    Queue *queue = enter(handle, sizeof(Queue) + size);
    if (queue && given) memcpy(queue->properties, given, queue->size = size);
    return handle ? handle : below->clCreateCommandQueueWithProperties(context, device, given, status);
}

static cl_int queue_info(cl_command_queue handle, cl_command_queue_info name, size_t room, void *value, size_t *size) {
    Queue *queue = name == CL_QUEUE_PROPERTIES || name == CL_QUEUE_PROPERTIES_ARRAY ? find(handle, 0, NULL) : NULL;
    if (queue && name == CL_QUEUE_PROPERTIES_ARRAY && !below->clGetCommandQueueInfo(handle, name, 0, NULL, &(size_t){0})) {
        if (value && room < queue->size) return CL_INVALID_VALUE;
        if (value) memcpy(value, queue->properties, queue->size);
        if (size) *size = queue->size;
        return CL_SUCCESS;
    }
    cl_int status = below->clGetCommandQueueInfo(handle, name, room, value, size);
    if (queue && name == CL_QUEUE_PROPERTIES && value && !status) *(cl_command_queue_properties *)value &= ~CL_QUEUE_PROFILING_ENABLE;
    return status;
}

static cl_int profiling_info(cl_event event, cl_profiling_info name, size_t room, void *value, size_t *size) {
    cl_command_queue queue = NULL;
    if (adds_profiling) below->clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
    return queue && find(queue, 0, NULL) ? CL_PROFILING_INFO_NOT_AVAILABLE : below->clGetEventProfilingInfo(event, name, room, value, size);
}

static cl_int retain_queue(cl_command_queue handle) { return find(handle, 1, NULL), below->clRetainCommandQueue(handle); }

static cl_int release_queue(cl_command_queue handle) {
    bool is_last;
    Queue *queue = find(handle, -1, &is_last);
    if (is_last) free(queue);
    return below->clReleaseCommandQueue(handle);
}

// With this call of OpenCL 1.0, a program takes the profiling over.
static cl_int set_queue_property(cl_command_queue handle, cl_command_queue_properties properties, cl_bool is_on,
                                 cl_command_queue_properties *old) {
    cl_int status = below->clSetCommandQueueProperty(handle, properties, is_on, old);
    Queue *queue = status ? NULL : find(handle, 0, NULL);
    if (queue && old) *old &= ~CL_QUEUE_PROFILING_ENABLE;
    if (queue && properties & CL_QUEUE_PROFILING_ENABLE) find(handle, -(int)queue->entry.references, NULL), free(queue);
    return status;
}

static void start_timing(cl_icd_dispatch *ours) {
    const char *asked = getenv("CCWRAP_OPENCL_TIMING");
    adds_profiling = asked && *asked;
    ours->clCreateCommandQueue = create_queue, ours->clCreateCommandQueueWithProperties = create_queue_with;
    ours->clGetCommandQueueInfo = queue_info, ours->clGetEventProfilingInfo = profiling_info;
    ours->clRetainCommandQueue = retain_queue, ours->clReleaseCommandQueue = release_queue;
    ours->clSetCommandQueueProperty = set_queue_property;
}
