"""DSP libraries and kernels for Hexagon, run under qemu."""
