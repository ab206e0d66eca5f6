"""`ccwrap tune`: search for plans by measuring the user's own workload, and keep them in the lock file."""
