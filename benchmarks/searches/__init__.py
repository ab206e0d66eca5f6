"""Each search in `ccwrap.search` against its baselines, on recorded loop timings and real code sizes."""
