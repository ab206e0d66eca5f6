"""Label generated kernels on PoCL's two devices. It can be stopped at any time, and goes on from there."""

import argparse
import math
import os
from pathlib import Path

from ccwrap.core import toolchain
from ccwrap.core.config import Settings
from ccwrap.core.store import Store
from ccwrap.train import as_program
from ccwrap.train.kernels import labelling, labels

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m ccwrap.train.kernels", description=__doc__)
    parser.add_argument("--file", type=Path, default=labels.PATH)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 2016), metavar=("FIRST", "END"))
    options = parser.parse_args()
    # Unpinned, the pool's threads often share a core, which doubles a time by chance.
    os.environ |= {"POCL_DEVICES": "pthread basic", "POCL_AFFINITY": "1"}
    with as_program():
        settings = Settings()
        tools, store = toolchain.find(settings.cc, False, settings.dir), Store(settings.dir, settings.maxsize)
        labelling.label_more(labels.File(options.file), range(*options.seeds), tools, store, ["pthread"], math.inf)
