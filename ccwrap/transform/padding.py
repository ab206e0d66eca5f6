"""Find, in the text, the arrays that padding could apply to. The plugin decides whether their layout is hidden."""

from __future__ import annotations

import re

from ccwrap.program.module import Function

_LOCAL = re.compile(r"= alloca \[\d+ x \[")


def may_apply(function: Function) -> bool:
    """Whether it uses a static or local array of arrays."""
    return bool(_LOCAL.search(function.text) or _statics(function))


def _statics(function: Function) -> frozenset[str]:
    matrices = function.module.static_matrices
    return matrices and matrices & function.symbols


def sharers(function: Function) -> list[Function]:
    """The functions that padding would rewrite along with this one."""
    statics = _statics(function)
    others = function.module.functions.values() if statics else ()
    return [other for other in others if other is not function and statics & other.symbols]
