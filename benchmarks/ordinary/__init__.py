"""Ordinary loops at small and large sizes, where a plan must never cost much."""
