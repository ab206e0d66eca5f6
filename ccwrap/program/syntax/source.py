"""One translation unit, parsed at most once, and the graphs of its functions."""

from __future__ import annotations

from functools import cached_property

from ccwrap.core.errors import Fallback
from ccwrap.core.job import Job
from ccwrap.core.toolchain import Toolchain
from ccwrap.program.module import Module
from ccwrap.program.syntax import library
from ccwrap.program.syntax.graph import SyntaxGraph, build
from ccwrap.program.syntax.owners import Finder, in_running_order
from ccwrap.program.syntax.replay import parser_arguments
from ccwrap.program.syntax.sites import compilation_folder, loop_sites
from ccwrap.program.syntax.tree import Reader


class Source:
    """`located` is the job's IR with line tables. The source files must stay until the first graph is made.

    A loop in a template is shown as it was written, so its types may be "dependent". Libclang hides
    the body of an OpenMP directive, so the loops there have no span. An instance serves one thread at a time.
    """

    def __init__(self, toolchain: Toolchain, job: Job, located: Module) -> None:
        self.toolchain = toolchain
        self.job = job
        self.located = located
        self._failure: str | None = None

    @cached_property
    def _finder(self) -> Finder:
        if self._failure is not None:
            raise Fallback("ast", self._failure)
        clang = self.job.options[0]  # the compiler proper; the toolchain's may be a script
        try:
            argv = [clang, *parser_arguments(self.job, compilation_folder(self.located))]
            return Finder(library.TranslationUnit(library.load(clang, self.toolchain.major), argv))
        except Fallback as failure:
            self._failure = failure.detail
            raise

    def graph(self, name: str) -> SyntaxGraph:
        """The graph of the function with this linkage name. Every failure is Fallback("ast")."""
        try:
            return self._graph(name)
        except Fallback:
            raise
        except Exception as error:
            raise Fallback("ast", f"{name}: {type(error).__name__}: {error}") from error

    def _graph(self, name: str) -> SyntaxGraph:
        sites = loop_sites(self.located, name)
        if not sites:
            return build([], [])
        flow = self.located.functions[name].flow
        owners = self._finder.owners(in_running_order(flow), sites)
        reader = Reader(self._finder.library)
        outermost = set()
        for owner in sorted(owners.values(), key=lambda owner: owner.depth):
            if owner.cursor.statement not in reader.loops:
                outermost.add(reader.read(owner.cursor))
        nodes = {loop: reader.loops[owner.cursor.statement] for loop, owner in owners.items()}
        # In the order of the IR, which no file's name or layout can change.
        roots = [node for node in dict.fromkeys(nodes.values()) if node in outermost]
        return build(roots, [nodes.get(loop) for loop in flow.loops])
