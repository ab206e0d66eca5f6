"""Run `ccwrap tune` on the library benchmark's programs. Each project keeps its lock file, profile and tune.log.

What this very code has tuned to the end is skipped.
"""

from __future__ import annotations

import argparse
import enum
import os
import shutil
import sys
from pathlib import Path

from benchmarks.digests import product_digest
from benchmarks.libraries import programs, running
from ccwrap.core import config, processes
from tests.support.sandbox import CCWRAP

LOG_NAME = "tune.log"
RESULTS = config.LOCK_NAME, config.PROFILE_NAME
BUDGET = 300


class Variant(enum.StrEnum):
    PLAIN = "plain"
    PROFILED = "profiled"
    REASSOCIATED = "reassociated"

    def folder(self, name: str) -> Path:
        return programs.BUILD / f"tuned-{product_digest('tuning')[:12]}" / self / name

    def applies_to(self, name: str) -> bool:
        return self is not Variant.REASSOCIATED or name in programs.NUMERIC


def _prepare(name: str, variant: Variant) -> Path:
    project = variant.folder(name)
    if not project.exists():
        staged = programs.prepare(name, project.with_name(f".{name}"))
        settings = (staged / config.FILE_NAME).read_text()
        if variant is Variant.REASSOCIATED:
            settings += f'tolerance = {running.TOLERANCE}\nfilter = "{running.HASH_LINES}"\n'
        (staged / config.FILE_NAME).write_text(settings)
        for file_name in RESULTS if variant is Variant.REASSOCIATED else ():
            if (earlier := Variant.PLAIN.folder(name) / file_name).exists():
                shutil.copy(earlier, staged)  # as a user would have it, who has tuned before
        staged.rename(project)
    return project


def _tune(name: str, variant: Variant, budget: int) -> int:
    project = _prepare(name, variant)
    if (finished := project / "finished").exists():
        if (spent := finished.read_text()) != str(budget):
            raise SystemExit(f"{project} was tuned for {spent} s, and not {budget}; remove it first")
        return 0
    # The shell writes the log, so that it can be followed and outlives a kill.
    argv = ["sh", "-c", f'exec "$0" tune --budget {budget} >>{LOG_NAME} 2>&1', CCWRAP]
    env = os.environ | {"CCWRAP_CC": programs.CLANG}
    if status := processes.run(argv, 2 * budget + programs.TIMEOUT, cwd=project, env=env).returncode:
        print(f"{name}: status {status}, see {project / LOG_NAME}", file=sys.stderr)
        return status
    finished.write_text(str(budget))
    print(f"{name}: done, see {project / LOG_NAME}", flush=True)
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", type=programs.known, default=programs.PROGRAMS)
    parser.add_argument("--variant", type=Variant, choices=list(Variant), default=Variant.PLAIN)
    parser.add_argument("--budget", type=int, default=BUDGET, help="seconds; `profiled` has none")
    options = parser.parse_args()
    budget = 0 if options.variant is Variant.PROFILED else options.budget
    names = filter(options.variant.applies_to, options.names)
    raise SystemExit(max((_tune(name, options.variant, budget) for name in names), default=0))


if __name__ == "__main__":
    main()
