"""A glance at a function for what `fixed_point` may rewrite. It spares most files a second compile."""

from __future__ import annotations

import re

from ccwrap.core.plan import FunctionPlan
from ccwrap.program.module import Function

_LIMIT = r"(?:2147483647|-2147483648|32767|-32768)\b"
_SATURATES = re.compile(rf"= select i1 .* {_LIMIT}|= xor i32 \S+ {_LIMIT}|@llvm\.s(?:add|sub)\.sat\.i(?:16|32)")
_HALF_ADDED = re.compile(r"= add [\w ]*i32 (\S+), 32768\b")
_DOUBLED = re.compile(r"(%\S+) = shl [\w ]*i32 \S+ 1\b")
_PRODUCT = re.compile(r"(%\S+) = mul [\w ]*i32 (%[-\w.]+), ([-%\w.]+)")
_AT_MOST = re.compile(r"@llvm\.[su]min\.i\d\d\(.* (?:2147483647|32767|65535|127|255)\)")
_WIDENED = re.compile(r"(%\S+) = sext i32 \S+ to i64")
_WIDE_PRODUCT = re.compile(r"= mul [\w ]*i64 (%[-\w.]+), (%[-\w.]+)")


def _multiplies_across_blocks(function: Function, blocks: list[str]) -> bool:
    widened = set(_WIDENED.findall(function.text))
    return any(
        widened.issuperset(pair) and not set(_WIDENED.findall(block)).issuperset(pair)
        for block in (blocks if widened else ())
        for pair in _WIDE_PRODUCT.findall(block)
    )


def _rounds(function: Function, text: str) -> bool:
    if not (rounded := set(_HALF_ADDED.findall(text))):
        return False
    doubled = set(_DOUBLED.findall(function.text))
    products = (name for name, *factors in _PRODUCT.findall(text) if doubled.intersection(factors))
    return not rounded.isdisjoint([*doubled, *products])


def fitting(function: Function) -> FunctionPlan:
    """In a function with loops, only those count."""
    flow = function.flow
    blocks = [flow.blocks[block] for block in flow.loop_of] or [function.text]
    text = "".join(blocks)
    clamps = "@llvm.smax" in text and _AT_MOST.search(text)
    found = clamps or _SATURATES.search(text) or _rounds(function, text) or _multiplies_across_blocks(function, blocks)
    return FunctionPlan(fixed_point=bool(found))
