"""The model that tells from LLVM's costs what a wide copy gains."""
