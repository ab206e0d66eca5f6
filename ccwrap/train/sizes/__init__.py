"""Train the model of code size on real C and C++ files."""
