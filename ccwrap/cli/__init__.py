"""The subcommands. Each module has `add_arguments` and `run`."""
