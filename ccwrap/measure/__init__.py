"""Paired timing with an output check."""
