"""Coarsen OpenCL kernels, and run them on PoCL and under Oclgrind."""
