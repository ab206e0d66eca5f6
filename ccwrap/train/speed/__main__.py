"""python -m ccwrap.train.speed appends labels. A rerun goes on where the last one stopped."""

from __future__ import annotations

import argparse
from dataclasses import astuple
from pathlib import Path

from ccwrap.measure import machine
from ccwrap.train import as_program
from ccwrap.train.speed import labelling, labels, portfolio


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the pass sequences for speed. Needs clang 19.")
    parser.add_argument("--file", type=Path, default=labels.PATH)
    parser.add_argument("--minutes", type=float, default=30)
    options = parser.parse_args()
    with as_program():
        if not options.file.exists():
            how: dict[str, object] = {"method": labelling.METHOD, "machine": astuple(machine.this())}
            labels.start(options.file, portfolio.SEQUENCES, how)
        labelling.label_more(options.file, 60 * options.minutes)


if __name__ == "__main__":
    main()
