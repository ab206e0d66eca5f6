"""What `tune` and `compare` share: the options that describe a workload, and the signals while it runs."""

from __future__ import annotations

import argparse
import signal

from ccwrap.core import config_file


def add(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    table = parser.add_argument_group("in place of the same keys in ccwrap.toml's [tune] table")
    table.add_argument("--build", metavar="COMMAND", help="builds the project with $CC and $CXX")
    table.add_argument("--run", dest="workload", metavar="COMMAND", help="the workload")
    table.add_argument("--outputs", nargs="+", metavar="FILE", help="files that the run writes, to be checked too")
    table.add_argument("--filter", action="append", metavar="REGEX", help="drop the lines that match before comparing")
    table.add_argument("--tolerance", metavar="ERROR", help="relative; lets tune reorder floating-point sums")
    table.add_argument("--absolute-tolerance", metavar="ERROR")
    table.add_argument("--clock", metavar="REGEX", help="finds the time that the run prints, as one on a board does")
    table.add_argument("--overlap", action=argparse.BooleanOptionalAction, help="let two runs go on at once")
    return table


def given(options: argparse.Namespace) -> dict[str, object]:
    return {key: getattr(options, "workload" if key == "run" else key, None) for key in config_file.TUNE_KEYS}


def handle_signals() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)  # a tool that crashes closes its pipe
    for number in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
