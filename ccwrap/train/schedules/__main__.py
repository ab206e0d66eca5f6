"""Label generated DSP loops for Hexagon. It can be stopped at any time, and goes on from there."""

import argparse
from pathlib import Path

from ccwrap.train import as_program
from ccwrap.train.schedules import labels

parser = argparse.ArgumentParser(prog="python -m ccwrap.train.schedules", description=__doc__)
parser.add_argument("--file", type=Path, default=labels.PATH)
parser.add_argument("--seeds", type=int, nargs=2, default=(0, 180), metavar=("FIRST", "END"), help="a dozen loops each")
options = parser.parse_args()
with as_program():
    labels.label_more(options.file, range(*options.seeds))
