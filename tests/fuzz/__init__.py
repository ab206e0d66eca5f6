"""Random programs under forced plans, against plain clang. Each fuzzer is a command, and a test runs a sample."""
