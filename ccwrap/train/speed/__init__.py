"""Pass sequences that make a function faster than clang does: a mined portfolio, and its measured labels."""
