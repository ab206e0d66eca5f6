"""python -m ccwrap.train.speed mine, and then label."""

from __future__ import annotations

import argparse
from dataclasses import astuple
from pathlib import Path

from ccwrap.errors import UserError
from ccwrap.measure import machine
from ccwrap.train.speed import labelling, labels, mining


def main() -> None:
    parser = argparse.ArgumentParser(description="Mine pass sequences for speed, and measure them. Needs clang 19.")
    parser.add_argument("--file", type=Path, default=labels.PATH)
    commands = parser.add_subparsers(dest="command", required=True)
    mine = commands.add_parser("mine", help="start the file with a new portfolio")
    mine.add_argument("--minutes", type=float, default=7, help="roughly")
    mine.add_argument("--sequences", type=int, default=8)
    label = commands.add_parser("label", help="append labels; a rerun goes on where the last one stopped")
    label.add_argument("--minutes", type=float, default=30)
    options = parser.parse_args()
    try:
        if options.command == "label":
            labelling.label_more(options.file, 60 * options.minutes)
        elif options.file.exists():
            raise UserError(f"{options.file} belongs to another portfolio; delete it, or name another --file")
        else:
            sequences, functions = mining.mine(options.sequences, 60 * options.minutes)
            how = {"method": labelling.METHOD, "machine": astuple(machine.this()), "mined_on": functions}
            labels.start(options.file, sequences, how)
    except UserError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
