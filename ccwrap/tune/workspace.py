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
class Place:
    root: Path  # the user's
    state: Path  # histories and reproducers, which stay
    scratch: Path  # which goes. Its path is always the same, since a program may print it.
    skipped: list[Path]  # what is not part of the user's project, though it may lie in its tree

    def new_tree(self) -> tree.Tree:
        """It takes the place of any earlier copy."""
        tree.remove(self.scratch / "tree")
        (copy := tree.Tree(tree.spellings(self.root), self.scratch / "tree")).copy(self.skipped)
        return copy


@dataclass(frozen=True)
class Workspace(Place):
    build: Build


def state_of(root: Path, settings: Settings) -> Path:
    name = "".join(filter(str.isalnum, root.name))
    return Path(settings.dir).resolve() / "tune" / f"{name}-{files.digest(str(root))[:8]}"


@contextlib.contextmanager
def held(workload: Workload, settings: Settings) -> Iterator[Place]:
    if not settings.dir:
        raise UserError("there is no folder to work in; set CCWRAP_DIR")
    cache = Path(settings.dir).resolve()
    state = state_of(workload.root, settings)
    state.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(state / "running.lock").acquire(timeout=0)
    except Timeout:
        raise UserError(f"another `ccwrap tune` or `ccwrap compare` is running on {workload.root}") from None
    place = Place(workload.root, state, state / "work", [cache, cache / "tune"])
    with lock:
        try:
            tree.remove(place.scratch)
            yield place
        finally:
            tree.remove(place.scratch)


@contextlib.contextmanager
def built(workload: Workload, settings: Settings, scripts: Path) -> Iterator[Workspace]:
    with held(workload, settings) as place:
        build = Build(place.new_tree(), workload.build, place.scratch / "records", settings, scripts, os.environ)
        build.require_compiles()
        yield Workspace(**vars(place), build=build)
