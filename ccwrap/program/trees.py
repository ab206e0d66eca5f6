"""The ASTs of one compile's functions. Clang and libclang run only once a function is asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ccwrap.core import installation
from ccwrap.core.job import Job
from ccwrap.core.toolchain import Toolchain
from ccwrap.program.module import Function

if TYPE_CHECKING:
    from ccwrap.program.syntax import Source, SyntaxGraph


class Trees:
    def __init__(self, toolchain: Toolchain, job: Job, timeout: float, folder: str | None = None) -> None:
        """`folder` is the one that the job ran in, if that is not this process's."""
        self.toolchain, self.job, self.timeout, self.folder = toolchain, job, timeout, folder
        self._source: Source | None = None

    @property
    def were_read(self) -> bool:
        return self._source is not None

    def __call__(self, function: Function) -> SyntaxGraph | None:
        """None when line tables change the function's code, so that its loops cannot be traced."""
        installation.limit_threads()
        from ccwrap.program import syntax

        if not self._source:
            self._source = syntax.Source(
                self.toolchain, self.job, syntax.located(self.toolchain, self.job, self.timeout, self.folder)
            )
        twin = self._source.located.functions.get(function.name)
        return self._source.graph(function.name) if twin and twin.hash == function.hash else None
