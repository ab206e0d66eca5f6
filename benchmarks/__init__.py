"""Measurements. Run each from the checkout as `.venv/bin/python -m benchmarks.NAME`."""
