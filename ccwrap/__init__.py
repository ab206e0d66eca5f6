"""A drop-in `cc` that plans loop transformations with a trained model and has clang carry them out."""

__version__ = "0.1.0"
