"""Smaller code: compile a file again under a few recipes, and keep the smallest object that can stand in."""
