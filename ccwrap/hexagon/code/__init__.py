"""Estimate a Hexagon function's cycles from its emitted packets."""
