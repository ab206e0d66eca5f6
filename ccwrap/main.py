"""The entry point. A compile is dispatched before argparse or anything else slow is imported."""

from __future__ import annotations

import os
import sys

from ccwrap.core.errors import UserError

SUBCOMMANDS = (
    "bisect",
    "cache",
    "calibrate",
    "compare",
    "config",
    "doctor",
    "explain",
    "help",
    "identity",
    "opencl",
    "path",
    "report",
    "roofline",
    "split",
    "stats",
    "train",
    "tune",
)


def main(prefix: str, program: str, route: str, arguments: list[str]) -> None:
    """`prefix` is the folder that ccwrap was installed into, and `program` the name that started it."""
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:  # so that no file of ours stands in for a closed stream
        pass
    os.close(spare)
    try:
        if arguments and arguments[0] in SUBCOMMANDS and os.path.basename(program).startswith("ccwrap"):
            from ccwrap.cli import dispatch

            sys.exit(dispatch.run(SUBCOMMANDS, prefix, program, arguments))
        from ccwrap.driver import wrapper

        wrapper.compile_with(program, route, arguments)
    except UserError as error:
        os.write(2, os.fsencode(f"ccwrap: {error}\n"))
        sys.exit(1)
