"""Generators of whole programs for the differential runs."""
