"""A subject's IR after inlining, with line tables, kept on disk for labelling and training to share."""

from __future__ import annotations

import gzip
import json
from functools import cache, cached_property, lru_cache
from pathlib import Path

from ccwrap.core import files, toolchain
from ccwrap.core.errors import UserError
from ccwrap.core.job import Job
from ccwrap.core.toolchain import Toolchain
from ccwrap.driver.unit import Unit
from ccwrap.program import syntax
from ccwrap.program.module import Function, Module, decode, encode
from ccwrap.program.tools import Tools
from ccwrap.train.subject import Subject

_TIMEOUT = 30
_TOOLS: dict[tuple[str, ...], Tools] = {}


@cache
def clang_of(major: int, work: Path) -> Toolchain:
    """The one that a label names. This makes the folder `work`."""
    if not toolchain.which(f"clang-{major}"):
        raise UserError(f"some labels are measured with clang {major}; install clang-{major}, which gives their IR")
    work.mkdir(parents=True, exist_ok=True)
    return toolchain.find(f"clang-{major}", False, str(work))


@lru_cache(maxsize=2)  # one real file serves many subjects
def _read(path: Path) -> tuple[Job, Module]:
    argv, _, text = gzip.decompress(path.read_bytes()).partition(b"\n")
    return Job(json.loads(argv)), Module(decode(text))


@lru_cache(maxsize=1)
def _source(toolchain: Toolchain, job: Job, module: Module) -> syntax.Source:
    return syntax.Source(toolchain, job, module)


class Compiled:
    def __init__(self, subject: Subject, toolchain: Toolchain, flags: list[str], work: Path) -> None:
        self.subject, self.toolchain = subject, toolchain
        self._flags = [*flags, *subject.flags, "-gline-tables-only"]
        kept = (
            work
            / f"{files.digest(str(subject.source), subject.source.read_bytes(), toolchain.banner, *self._flags)}.gz"
        )
        if not kept.exists():
            unit = Unit(toolchain, subject.source, self._flags)
            job = unit.tools.job
            argv = json.dumps([*job.options, "-o", job.output, *job.input]).encode()
            files.publish(str(kept), gzip.compress(argv + b"\n" + encode(unit.module.text), 1))
        self.job, self.module = _read(kept)

    @property
    def function(self) -> Function:
        return self.module.functions[self.subject.function]

    @property
    def source(self) -> syntax.Source:
        return _source(self.toolchain, self.job, self.module)

    @cached_property
    def tools(self) -> Tools:
        """Shared by all subjects of the same flags, so that the plugin is looked for once."""
        key = (self.toolchain.identity, self.subject.source.suffix, *self._flags)
        if key not in _TOOLS:
            _TOOLS[key] = Tools(self.toolchain, self.job, _TIMEOUT)
        return _TOOLS[key]
