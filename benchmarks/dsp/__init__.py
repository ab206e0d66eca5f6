"""DSP kernels for Hexagon, run under qemu."""
