"""Classify a command, run its steps, and decide bypass and fallback."""
