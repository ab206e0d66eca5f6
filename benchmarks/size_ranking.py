"""On the development set, compare what the model's trials save with what fixed recipes save.

Every function gets every recipe, and its bytes are those of real code, without outlining.
"""

from __future__ import annotations

import argparse
import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.libraries import programs
from benchmarks.libraries.recipes import RECIPES
from ccwrap.core import installation, toolchain
from ccwrap.core.plugin import Plugin
from ccwrap.predict.trials import Model
from ccwrap.size import standalone
from ccwrap.train.sizes.machines import FAMILY_OF, MACHINES
from ccwrap.train.trials import labels, scoring
from ccwrap.train.trials.subjects import HELD_OUT, Subject
from tests.support import printing

_COLUMNS = {
    "model 2": "The model, at two trials",
    "fixed 2": "Fixed two",
    "fixed 3": "Fixed three",
    "fixed 3 in hindsight": "Best three in hindsight",
    "portfolio": "All eight",
}


def measured(machine: str, model: Model) -> Iterator[labels.Row]:
    clang = toolchain.find(programs.CLANG, False, "")
    for name in programs.PROGRAMS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(programs.prepare(name, Path(folder))):
            flags = ["-Oz", "-w", *RECIPES[name].flags.split(), *MACHINES[machine]]
            for source in map(str, programs.sources(name)):
                argv = [clang.clang, *flags, "-c", source, "-o", "/dev/null"]
                with standalone.held(argv, Plugin(clang).path(), 300, makes_code=False) as bench:
                    bench.survey()
                    subject = Subject(name, source, machine, clang.major, "-Oz")
                    row = labels.measure(subject, bench, model.portfolio(bench.family))
                yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machines", nargs="+", choices=MACHINES, default=["cortex-m4"])
    model = Model(installation.MODELS)
    printing.head("Machine", "Trials spent", *_COLUMNS.values())
    for machine in parser.parse_args().machines:
        _, rows = labels.read(labels.path(Path(installation.LABELS), family := FAMILY_OF[machine]))
        seen = [row for row in rows if row["subject"][0] not in HELD_OUT]
        found = scoring.scores(model, family, seen, list(measured(machine, model)))
        printing.row(machine, found["trials 2"], *(f"{found[name]:.2f}%" for name in _COLUMNS))


if __name__ == "__main__":
    main()
