"""Classify a command, run it with the planner and the object cache, and decide bypass and fallback."""
