"""Train the sequence model: one trunk over a function's blocks, with heads for size and for speed."""
