"""A trial on a cluster's worker, which builds the project for itself and so needs no shared disk."""

from __future__ import annotations

import os
import re
import shutil
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.tune import guidance
from ccwrap.tune.bench import Bench
from ccwrap.tune.build import Build
from ccwrap.tune.linking import Linker
from ccwrap.tune.planning import Planning
from ccwrap.tune.runs import Runner
from ccwrap.tune.targets import Target
from ccwrap.tune.tree import Tree
from ccwrap.tune.trial import Order, Trial
from ccwrap.tune.variants import Variants
from ccwrap.tune.workload import Workload

SHARED_SETTINGS = "plugin ast clones profile reassociate objective timeout candidates exclude".split()
# These describe a machine, and not the workload.
_SECRETS = r"(?i:.*(?:TOKEN|SECRET|PASS|CREDENTIAL|KEY|AUTH|COOKIE|SESSION|_PROXY|_URL|_URI|_DSN).*)"
_OWN_VARIABLES = re.compile(rf"PATH|HOME|TMPDIR|USER|LOGNAME|HOSTNAME|SHELL|(?:XDG|SSH|DASK|CCWRAP)_.*|{_SECRETS}")


@dataclass(frozen=True)
class Project:
    """All that a worker is sent."""

    name: str  # of this run of tune
    workload: Workload
    spellings: tuple[str, ...]  # of the tree's path
    packed: bytes
    targets: list[Target]
    compiler: str  # its version
    settings: dict[str, object]
    environment: dict[str, str]


def environment(own: bool) -> dict[str, str]:
    """This machine's own variables, or the others. Those are the client's, since Dask sets some that change timings."""
    return {name: value for name, value in os.environ.items() if bool(_OWN_VARIABLES.fullmatch(name)) == own}


_benches: dict[str, tuple[Bench, Path]] = {}


def _bench(project: Project, folder: Path) -> Bench:
    settings = Settings()
    vars(settings).update(project.settings)
    tree = Tree(project.spellings, folder / "tree")
    tree.unpack(project.packed)
    installed = shutil.which("ccwrap", path=sysconfig.get_path("scripts")) or shutil.which("ccwrap")
    if not installed:
        raise UserError("the ccwrap command is not on PATH")
    clang = "" if settings.cc else shutil.which(f"clang-{project.compiler.partition('.')[0]}") or ""
    given = project.environment | environment(own=True) | ({"CCWRAP_CC": clang} if clang else {})
    build = Build(tree, project.workload.build, folder / "records", settings, Path(installed).parent, given)
    build.require_compiles()
    if (version := build.toolchain.version) != project.compiler:
        raise UserError(f"its clang is {version}, and this machine's is {project.compiler}")
    workload = project.workload
    runner = Runner(workload, build, workload.run, folder)
    second = Runner(workload, build, workload.confirm, folder) if workload.confirm else None
    linker = Linker(build.toolchain, folder, not build.is_cross)
    if (guided := guidance.guided(build, guidance.of_tree(tree.root, settings), settings, linker)) is not build:
        guidance.install(guided, guided.binaries, runner, linker)
    return Bench(Variants(guided, project.targets, Planning(settings, linker, tree.root)), runner, second)


def measure(project: Project, order: Order) -> Trial:
    if project.name not in _benches:
        import distributed

        tidy()
        folder = Path(tempfile.mkdtemp(prefix="ccwrap-", dir=distributed.get_worker().local_directory)).resolve()
        try:
            _benches[project.name] = _bench(project, folder), folder
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    return _benches[project.name][0].measure(order)


def tidy() -> None:
    while _benches:
        shutil.rmtree(_benches.popitem()[1][1], ignore_errors=True)
