"""Whole programs, each built by its own build system and timed against plain clang's build."""
