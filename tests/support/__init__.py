"""What tests and benchmarks build on: projects, sandboxes, emulators and servers."""
