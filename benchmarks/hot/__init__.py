"""The functions that make up 80% of each whole program, what limits them, and trials of bit-identical rewrites."""
