"""Find, in the text, the arrays that padding could apply to. The plugin decides whether their layout is hidden."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ccwrap.program.module import Function

_LOCAL = re.compile(r"= alloca \[\d+ x \[")


def may_apply(function: Function) -> bool:
    """Whether it uses a static or local array of arrays."""
    return bool(_LOCAL.search(function.text) or _statics(function))


def _statics(function: Function) -> frozenset[str]:
    matrices = function.module.static_matrices
    return matrices and matrices & function.symbols


def with_sharers(functions: Iterable[Function]) -> list[str]:
    """Their names, and those of the functions that padding would rewrite along with them."""
    found: dict[str, None] = {}
    for function in functions:
        statics = _statics(function)
        others = function.module.functions.values() if statics else ()
        found |= dict.fromkeys([function.name, *(other.name for other in others if statics & other.symbols)])
    return list(found)
