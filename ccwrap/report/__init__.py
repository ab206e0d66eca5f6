"""Pictures of what was measured and decided."""
