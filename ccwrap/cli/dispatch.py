"""Parse a subcommand's arguments and run it."""

from __future__ import annotations

import argparse
import importlib
import signal
import sys
from typing import Any, NoReturn

from ccwrap.core.errors import Detour, UserError


class _Formatter(argparse.HelpFormatter):
    def _fill_text(self, text: str, width: int, indent: str) -> str:
        """An example stays on its line, so that it can be pasted."""
        return text.strip() if text.startswith("example:") else super()._fill_text(text, width, indent)


class _Parser(argparse.ArgumentParser):
    """Its subcommands' parsers are of this class too."""

    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=_Formatter, **options)

    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        self.exit(2, f"{self.prog}: error: {message}\n{(self.epilog or '').strip()}\n")


def run(names: tuple[str, ...], prefix: str, program: str, arguments: list[str]) -> int:
    parser = _Parser(
        prog="ccwrap",
        description="A drop-in C and C++ compiler. Every command line but these subcommands is clang's.",
        epilog="example: make CC=ccwrap CXX=ccwrap++",
    )
    parser.set_defaults(prefix=prefix, program=program)
    subparsers = parser.add_subparsers(metavar="SUBCOMMAND")
    if arguments[0] == "help":
        arguments = [*arguments[1:], "--help"]
    # ccache runs `identity` for every compile, so only the subcommand that is asked for is imported.
    for name in [arguments[0]] if arguments[0] in set(names) - {"help"} else names:
        if name != "help":
            module = importlib.import_module(f"ccwrap.cli.{name}")
            summary, _, example = (module.__doc__ or "").partition("\n\n")
            subparser = subparsers.add_parser(name, help=summary, description=summary, epilog=example)
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run, parser=subparser)
    options, rest = parser.parse_known_args(arguments)
    if rest:
        options.parser.error(f"unrecognized arguments: {' '.join(rest)}")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[union-attr]
    try:
        return int(options.run(options))
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from None
    except Detour as error:
        raise UserError(str(error)) from None
    except ModuleNotFoundError as error:
        raise UserError(f"{error}; run `ccwrap doctor`") from None
    except KeyboardInterrupt:
        return 130
