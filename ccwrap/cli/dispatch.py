"""Parse a subcommand's arguments and run it."""

from __future__ import annotations

import argparse
import importlib
import signal
import sys

from ccwrap.errors import Detour, UserError


def run(names: tuple[str, ...], prefix: str, program: str, arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="ccwrap",
        description="A drop-in C and C++ compiler. Every command line but these subcommands is clang's.",
        epilog="example: make CC=ccwrap CXX=ccwrap++",
    )
    parser.set_defaults(prefix=prefix, program=program)
    subparsers = parser.add_subparsers(metavar="SUBCOMMAND")
    if arguments[0] == "help":
        arguments = [*arguments[1:2], "--help"]
    # ccache runs `identity` for every compile, so only the subcommand that is asked for is imported.
    for name in [arguments[0]] if arguments[0] in set(names) - {"help"} else names:
        if name != "help":
            module = importlib.import_module(f"ccwrap.cli.{name}")
            summary, _, example = (module.__doc__ or "").partition("\n\n")
            subparser = subparsers.add_parser(name, help=summary, description=summary, epilog=example)
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    options = parser.parse_args(arguments)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[union-attr]
    try:
        return int(options.run(options))
    except (OSError, Detour) as error:
        raise UserError(str(error)) from None
    except KeyboardInterrupt:
        return 130
