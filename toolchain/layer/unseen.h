// The ways round the layer by which a program decides a launch. Once it has taken one, its own kernels run.
#include <fnmatch.h>

static _Atomic bool sets_arguments_unseen, option_variable;

// A driver may read these when it starts, or at each build.
static void look_at_variables(void) {
    static const char *const patterns[] = {
        "POCL_*_FLAGS=?*", "*OCL*_OPTIONS*=?*", "CL*_OPTIONS*=?*", "CLVK_*_FLAGS=?*", "Inject*BuildOptions=?*",
    };
    for (char **each = environ; each && *each; each++) {
        char *name = strndup(*each, strcspn(*each, "=") + 2);  // with the first letter of its value
        for (size_t n = 0; name && n < sizeof patterns / sizeof *patterns; n++)
            if (!fnmatch(patterns[n], name, 0)) option_variable = true;
        free(name);
    }
}

// An extension's function is the driver's own, so its calls pass no layer.
static void *handed_out(const char *name, void *function) {
    if (function && !strncmp(name, "clSetKernel", strlen("clSetKernel"))) sets_arguments_unseen = true;
    return function;
}

static void *extension_of_platform(cl_platform_id platform, const char *name) {
    tally[HABITS] |= ONE_PLATFORM;
    return handed_out(name, below->clGetExtensionFunctionAddressForPlatform(platform, name));
}

static void *extension(const char *name) { return handed_out(name, below->clGetExtensionFunctionAddress(name)); }

static void start_unseen(cl_icd_dispatch *ours) {
    look_at_variables();
    ours->clGetExtensionFunctionAddressForPlatform = extension_of_platform, ours->clGetExtensionFunctionAddress = extension;
}
