"""A kernel as the models read it: its IR with all helpers inlined, and its AST."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ccwrap.core import files
from ccwrap.core.errors import Fallback
from ccwrap.core.store import Store
from ccwrap.core.toolchain import Toolchain
from ccwrap.opencl.preprocessing import Expanded
from ccwrap.opencl.rule import Refusal
from ccwrap.opencl.syntax import Program
from ccwrap.program import reader, syntax
from ccwrap.program.module import Function, Module
from ccwrap.program.values import Value
from ccwrap.program.views import View


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    parameters: list[str]
    ir: str
    tokens: list[str]  # of the AST
    edges: list[int]  # each one's source, target and type in turn

    @cached_property
    def function(self) -> Function:
        return Module(self.ir).functions[self.name]

    @cached_property
    def instructions(self) -> list[Value]:
        try:
            return reader.parse(self.function)
        except Fallback as failure:
            raise Refusal(f"its IR cannot be read: {failure.detail}") from None

    @cached_property
    def integers(self) -> set[str]:
        """The parameters that are integers, and are used."""
        operands = (each for value in self.instructions for each in value.operands if each.kind == "int")
        return {self.parameters[each.parameter] for each in operands if 0 <= each.parameter < len(self.parameters)}

    @cached_property
    def tree(self) -> View:
        count = len(self.tokens)
        members = np.stack([np.zeros(count, np.int64), np.arange(count)], 1)
        edges = np.array(self.edges, np.int64).reshape(-1, 3)
        return View(self.tokens, np.zeros((count, 0), np.float32), edges, np.zeros(1, np.int64), members)


def read(
    toolchain: Toolchain, store: Store, expanded: Expanded, name: str = "", program: Program | None = None
) -> Kernel:
    """The name may be left out if the program has one kernel. Raises UserError."""
    key = files.digest("kernel", syntax.SCHEMA, toolchain.banner, name, repr(expanded))
    if not (kept := store.get(key)):
        program = program or Program(toolchain, expanded)
        kernel = program.kernel(name)
        tree, names = program.graph(kernel.name), [each.variable.name for each in kernel.parameters if each.variable]
        store.put(
            key, kept := json.dumps([kernel.name, names, program.ir, tree.tokens, tree.edges.ravel().tolist()]).encode()
        )
    return Kernel(*json.loads(kept))
