"""Where one project's tuning keeps its files, and the one build that it starts from."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from ccwrap.core import files
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.tune import tree
from ccwrap.tune.build import Build
from ccwrap.tune.workload import Workload


@dataclass(frozen=True)
class Workspace:
    state: Path  # histories and reproducers, which stay
    scratch: Path  # which goes. Its path is always the same, since a program may print it.
    skipped: list[Path]  # what is not part of the user's project, though it may lie in its tree
    build: Build


def state_of(root: Path, settings: Settings) -> Path:
    name = "".join(filter(str.isalnum, root.name))
    return Path(settings.dir).resolve() / "tune" / f"{name}-{files.digest(str(root))[:8]}"


@contextlib.contextmanager
def built(workload: Workload, settings: Settings, scripts: Path) -> Iterator[Workspace]:
    if not settings.dir:
        raise UserError("tune needs a folder for its history; set CCWRAP_DIR")
    cache = Path(settings.dir).resolve()
    state = state_of(workload.root, settings)
    state.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(state / "running.lock").acquire(timeout=0)
    except Timeout:
        raise UserError(f"another `ccwrap tune` is running on {workload.root}") from None
    scratch, skipped = state / "work", [cache, cache / "tune"]
    with held:
        try:
            tree.remove(scratch)
            copy = tree.Tree(tree.spellings(workload.root), scratch / "tree")
            copy.copy(skipped)
            build = Build(copy, workload.build, scratch / "records", settings, scripts, os.environ)
            build.require_compiles()
            yield Workspace(state, scratch, skipped, build)
        finally:
            tree.remove(scratch)
