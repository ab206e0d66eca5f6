"""Files of many random kernels, built by ccwrap under every kind of plan and compared with plain clang."""
