"""Pass sequences that make a function faster than clang does: a portfolio, and its measured labels."""
