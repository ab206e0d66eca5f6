"""Thread coarsening for OpenCL kernels, and the layer that applies it to a program that is not changed."""
