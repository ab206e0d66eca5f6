"""Timing, sampling, size, energy and rooflines, and the check that two builds give the same output."""
