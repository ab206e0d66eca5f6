"""Time a wide copy of each function of the loop labels, and ask LLVM for its costs. It goes on where it stopped."""

from __future__ import annotations

import argparse
from pathlib import Path

from ccwrap.train import as_program
from ccwrap.train.loops import labels as loop_labels
from ccwrap.train.wide import labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=Path, default=labels.PATH.with_name("loops.jsonl"))
    parser.add_argument("--output", type=Path, default=labels.PATH)
    parser.add_argument("--work", type=Path, default=Path("build/train"), help="keeps the IR")
    options = parser.parse_args()
    labels.measure(loop_labels.read(options.subjects), options.output, options.work.resolve())


if __name__ == "__main__":
    with as_program():
        main()
