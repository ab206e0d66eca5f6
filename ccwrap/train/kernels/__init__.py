"""Generate, label and learn OpenCL kernels: the device for a launch, and the coarsening of a kernel."""
