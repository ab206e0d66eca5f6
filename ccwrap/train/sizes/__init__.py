"""Recipes that make real C and C++ files smaller than clang does: their portfolios, and their measured labels."""
