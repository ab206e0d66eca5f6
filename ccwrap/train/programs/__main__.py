"""Label the hot functions of whole programs in place. It goes on where it stopped."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from ccwrap.core.config import Settings
from ccwrap.core.errors import Fallback, UserError
from ccwrap.core.progress import counted
from ccwrap.measure import machine
from ccwrap.train import as_program, journal
from ccwrap.train.programs import inputs, labels, measuring
from ccwrap.train.programs.choices import Choices
from ccwrap.train.programs.packages import PROGRAMS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(PROGRAMS), help=", ".join(PROGRAMS))
    parser.add_argument("--output", type=Path, default=labels.PATH)
    options, settings = parser.parse_args(), Settings()
    if unknown := set(options.names) - PROGRAMS.keys():
        parser.error(f"no such program: {', '.join(sorted(unknown))}")
    if not options.output.exists():
        journal.start(options.output, labels.VERSION, {"machine": machine.this().cpu})
    done, choices = {label.package for label in labels.read(options.output)}, Choices(settings.models)
    with tempfile.TemporaryDirectory(prefix="ccwrap-inputs-") as given:
        inputs.write(Path(given))
        for name in counted([name for name in options.names if name not in done], "labelling", "program"):
            try:
                with tempfile.TemporaryDirectory(prefix="ccwrap-labels-") as folder:
                    label = measuring.measure(PROGRAMS[name], Path(given), choices, settings, Path(folder))
                labels.append(options.output, label)
            except (RuntimeError, UserError, Fallback, subprocess.TimeoutExpired) as error:
                print(f"{name}: {error}", file=sys.stderr, flush=True)


if __name__ == "__main__":
    with as_program():
        main()
