"""Smaller code: trials on single functions inside the one compile (`finishing`), and whole compiles (`shrinking`)."""
