"""One nest of a function as a function of its own, so that reading it costs nothing for the rest.

A function that is all regular loops is read whole, as in training. Of any other, each regular nest is read this way,
and weighed by its depth and size.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from ccwrap.program.flow import Loop
from ccwrap.program.module import NAME, Function

_LOCAL = re.compile(rf"%{NAME}")
_LABEL = re.compile(rf"({NAME}):")
# What sizes, strides and addresses are computed by. Any other value stands for itself, as an argument does.
_PLAIN = re.compile(
    r"^  (%\S+) = (?:add|sub|mul|shl|[la]shr|and|or|[sz]ext|trunc|getelementptr|load (?:ptr|i32|i64),) .*", re.M
)
_MOST_SOURCES = 100


@dataclass(frozen=True)
class Excerpt(Function):
    """Its loop n is the whole function's `loops[n]`."""

    own_text: str
    loops: tuple[int, ...]

    @cached_property
    def text(self) -> str:
        return self.own_text


def of(function: Function, nests: list[Loop]) -> list[Excerpt]:
    flow = function.flow
    made = {found[1]: (place, found[0]) for place, found in enumerate(_PLAIN.finditer(function.text))}

    def label(block: int) -> str:
        found = _LABEL.match(flow.blocks[block])
        assert found
        return found[1]

    def excerpt(nest: Loop) -> Excerpt:
        blocks = [flow.blocks[block].removesuffix("\n}") for block in sorted(nest.blocks)]
        body, sources = "\n".join(blocks), dict[str, tuple[int, str]]()
        pending = list(dict.fromkeys(_LOCAL.findall(body)))
        for name in pending:
            if name in made and name not in sources and len(sources) < _MOST_SOURCES and f"  {name} = " not in body:
                sources[name] = made[name]
                pending += _LOCAL.findall(made[name][1])[1:]
        entry = [function.header, *(line for _, line in sorted(sources.values())), f"  br label %{label(nest.header)}"]
        exits = sorted({after for block in nest.blocks for after in flow.successors[block]} - nest.blocks)
        text = "\n\n".join(["\n".join(entry), *blocks, *(f"{label(block)}:\n  ret void" for block in exits)])
        loops = tuple(loop.number for loop in flow.loops if nest in loop.nest)
        return Excerpt(function.module, function.name, function.start, function.end, text + "\n}", loops)

    return list(map(excerpt, nests))
