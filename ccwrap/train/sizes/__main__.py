"""python -m ccwrap.train.sizes mine, and then label."""

from __future__ import annotations

import argparse
from pathlib import Path

from ccwrap.core.targets import SIZE_FAMILIES
from ccwrap.train import as_program, journal
from ccwrap.train.sizes import corpus, labels, mining, subjects


def main() -> None:
    parser = argparse.ArgumentParser(description="Mine recipes for size, and measure them. Both stages resume.")
    parser.add_argument("stage", choices=("mine", "label"))
    parser.add_argument("--families", nargs="+", choices=SIZE_FAMILIES, default=SIZE_FAMILIES)
    parser.add_argument("--folder", type=Path, default=labels.FOLDER, help="of the labels")
    parser.add_argument("--sample", type=int, default=50, help="the files on which the finalists are compared")
    options = parser.parse_args()
    with as_program():
        for family in options.families:
            path = labels.path(options.folder, family)
            own = [subject for subject in subjects.subjects() if subject.family == family]
            if options.stage == "label":
                labels.label_more(path, own)
            elif path.exists():
                print(f"{path} has a portfolio; delete it, or name another --folder, to mine a new one")
            else:
                mined = mining.mine(own, corpus.WORK / f"{family}.jsonl", options.sample)
                journal.start(path, labels.VERSION, {"method": labels.METHOD, **mined})


if __name__ == "__main__":
    main()
