"""Run `ccwrap tune` on the library benchmark's programs. Each project keeps its lock file and tune.log."""

from __future__ import annotations

import argparse
import enum
import os
import shutil
from pathlib import Path

from benchmarks.libraries import profiles, programs, running
from benchmarks.sandbox import CCWRAP
from ccwrap import config, processes

LOG_NAME = "tune.log"
BUDGET = 600


class Variant(enum.StrEnum):
    PLAIN = "plain"
    PGO = "pgo"
    REASSOCIATED = "reassociated"
    EARLY = "early"

    def folder(self, name: str) -> Path:
        return programs.BUILD / ("tuned" if self is Variant.PLAIN else f"tuned-{self}") / name

    def applies_to(self, name: str) -> bool:
        return self is not Variant.REASSOCIATED or name in programs.NUMERIC


def _prepare(name: str, variant: Variant) -> Path:
    project = variant.folder(name)
    if not project.exists():
        staged = programs.prepare(name, project.with_name(f".{name}"))
        settings = (staged / config.FILE_NAME).read_text()
        if variant is Variant.PGO:
            profiles.install(name, staged)
            settings = settings.replace("make -B", f"make -B CFLAGS='{profiles.FLAGS}'")
        if variant is Variant.REASSOCIATED:
            settings += f'tolerance = {running.TOLERANCE}\nfilter = "{running.HASH_LINES}"\n'
        (staged / config.FILE_NAME).write_text(settings)
        if variant is not Variant.PLAIN and (lock := Variant.PLAIN.folder(name) / config.LOCK_NAME).exists():
            shutil.copy(lock, staged)  # as a user would have it, who has tuned before
        staged.rename(project)
    return project


def _tune(project: Path, budget: int) -> int:
    # The shell writes the log, so that it can be followed and outlives a kill.
    argv = ["sh", "-c", f'exec "$0" tune --budget {budget} >>{LOG_NAME} 2>&1', CCWRAP]
    env = os.environ | {"CCWRAP_CC": programs.CLANG}
    return processes.run(argv, 2 * budget + programs.TIMEOUT, cwd=project, env=env).returncode


def _tune_early(name: str, budget: int) -> int:
    """The first part of the plain variant's run. Its lock is set aside, and the rest resumes from its history."""
    project, kept = _prepare(name, Variant.PLAIN), Variant.EARLY.folder(name)
    status = _tune(project, budget)
    kept.mkdir(parents=True, exist_ok=True)
    for file_name in LOG_NAME, config.LOCK_NAME:
        if (project / file_name).exists():
            (project / file_name).rename(kept / file_name)
    return status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", type=programs.known, default=programs.PROGRAMS)
    parser.add_argument("--variant", type=Variant, choices=list(Variant), default=Variant.PLAIN)
    parser.add_argument("--budget", type=int, default=BUDGET, help="seconds, of which `early` takes the first 120")
    options = parser.parse_args()
    fifth = BUDGET // 5
    failed = False
    for name in filter(options.variant.applies_to, options.names):
        project = options.variant.folder(name)
        if options.variant is Variant.EARLY:
            status = _tune_early(name, fifth)
        else:
            spent = fifth if options.variant is Variant.PLAIN and Variant.EARLY.folder(name).exists() else 0
            status = _tune(_prepare(name, options.variant), options.budget - spent)
        failed |= status != 0
        print(f"{name}: {f'status {status}' if status else 'done'}, see {project / LOG_NAME}", flush=True)
    raise SystemExit(int(failed))


if __name__ == "__main__":
    main()
