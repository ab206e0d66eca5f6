"""Run `ccwrap tune` on the library benchmark's programs. Each project keeps its lock file and tune.log."""

from __future__ import annotations

import argparse
import enum
import os
from pathlib import Path

from benchmarks.libraries import profiles, programs, running
from benchmarks.sandbox import CCWRAP
from ccwrap import config, processes

LOG_NAME = "tune.log"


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
        staged.rename(project)
    return project


def _tune(project: Path, budget: int) -> int:
    # The shell writes the log, so that it can be followed and outlives a kill.
    argv = ["sh", "-c", f'exec "$0" tune --budget {budget} >>{LOG_NAME} 2>&1', CCWRAP]
    env = os.environ | {"CCWRAP_CC": programs.CLANG}
    return processes.run(argv, 2 * budget + programs.TIMEOUT, cwd=project, env=env).returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", type=programs.known, default=programs.PROGRAMS)
    parser.add_argument("--variant", type=Variant, choices=list(Variant), default=Variant.PLAIN)
    parser.add_argument("--budget", type=int, default=600, help="seconds per program; `early` takes a fifth of it")
    options = parser.parse_args()
    budget = options.budget // 5 if options.variant is Variant.EARLY else options.budget
    failed = False
    for name in filter(options.variant.applies_to, options.names):
        project = _prepare(name, options.variant)
        status = _tune(project, budget)
        failed |= status != 0
        print(f"{name}: {f'status {status}' if status else 'done'}, see {project / LOG_NAME}", flush=True)
    raise SystemExit(int(failed))


if __name__ == "__main__":
    main()
