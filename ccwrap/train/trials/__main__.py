"""python -m ccwrap.train.trials mine, and then label."""

from __future__ import annotations

import argparse
from pathlib import Path

from ccwrap.core import installation
from ccwrap.core.targets import SIZE_FAMILIES
from ccwrap.train import as_program, journal
from ccwrap.train.trials import labels, mining


def main() -> None:
    parser = argparse.ArgumentParser(description="Mine recipes for the trials in one compile, and measure them.")
    parser.add_argument("stage", choices=("mine", "label"))
    parser.add_argument("--families", nargs="+", choices=SIZE_FAMILIES, default=SIZE_FAMILIES)
    parser.add_argument("--folder", type=Path, default=Path(installation.LABELS), help="of the labels")
    parser.add_argument("--kilobytes", type=int, help="of code; default: 50 to mine, and 800 to label")
    options = parser.parse_args()
    with as_program():
        for family in options.families:
            path = labels.path(options.folder, family)
            if options.stage == "label":
                labels.label_more(path, family, 1000 * (options.kilobytes or 800))
            elif path.exists():
                print(f"{path} has a portfolio; delete it, or name another --folder, to mine a new one")
            else:
                mined = mining.mine(family, 1000 * (options.kilobytes or 50))
                journal.start(path, labels.VERSION, {"method": labels.METHOD, **mined})


if __name__ == "__main__":
    main()
