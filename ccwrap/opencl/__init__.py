"""Thread coarsening and device mapping for OpenCL, and the layer that applies them to a program that is not changed."""
