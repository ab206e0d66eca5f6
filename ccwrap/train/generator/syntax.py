"""The statement tree of a kernel.

Statements are C text, except that an array element is written `A[i, j]` whatever the array's layout.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias


@dataclass(frozen=True)
class Line:
    """A statement. `latency` is the nanoseconds that it stalls for, where its text does not show that."""

    text: str
    latency: float = 0.0


@dataclass(frozen=True)
class Axis:
    """The half-open range of a loop variable. `trips` estimates a count that depends on data."""

    var: str
    stop: str
    start: str = "0"
    step: str = "1"
    down: bool = False
    trips: str = ""


@dataclass(frozen=True)
class Loop:
    axis: Axis
    body: tuple["Node", ...]


@dataclass(frozen=True)
class Block:
    """Any other braced statement. `runs` estimates how often its body runs each time it is reached."""

    header: str
    body: tuple["Node", ...]
    runs: str


@dataclass(frozen=True)
class Helper(Block):
    """Statements that use no outer local, printed as a static function and a call."""


Node: TypeAlias = Line | Loop | Block
Code: TypeAlias = "str | Node | Sequence[Code]"


def flatten(code: Code) -> tuple[Node, ...]:
    if isinstance(code, str):
        return (Line(code),) if code else ()
    if isinstance(code, Line | Loop | Block):
        return (code,)
    return tuple(node for part in code for node in flatten(part))


def nest(axes: Sequence[Axis], *body: Code) -> tuple[Node, ...]:
    """Wraps `body` in one loop per axis, outermost first. An empty body gets no loops."""
    nodes = flatten(body)
    for axis in reversed(axes if nodes else ()):
        nodes = (Loop(axis, nodes),)
    return nodes


def loop(var: str, stop: str, *body: Code, start: str = "0", down: bool = False) -> Loop:
    return Loop(Axis(var, stop, start, down=down), flatten(body))


def block(header: str, *body: Code, runs: str = "1") -> Block:
    return Block(header, flatten(body), runs)


def when(condition: str, *body: Code, runs: str = "0.5") -> Block:
    return block(f"if ({condition})", body, runs=runs)


def otherwise(*body: Code, runs: str = "0.5") -> Block:
    return block("else", body, runs=runs)


def shifted(var: str, offset: int) -> str:
    return f"{var} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else var


def grouped(expression: str) -> str:
    return f"({expression})" if " " in expression else expression


def names_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\b[A-Za-z_]\w*", text))


def texts(nodes: Sequence[Node], *, guarded: bool = True) -> Iterator[str]:
    """Yields all C text under `nodes`; without `guarded`, it leaves out the bodies of blocks."""
    for node in nodes:
        if isinstance(node, Line):
            yield node.text
        elif isinstance(node, Loop):
            yield f"{node.axis.start}; {node.axis.stop}"
            yield from texts(node.body, guarded=guarded)
        else:
            yield node.header
            if guarded:
                yield from texts(node.body)


@dataclass(frozen=True)
class Access:
    array: str
    indices: tuple[str, ...]
    store: bool


_ARRAY = re.compile(r"\b([A-Z]\d?)\[")
_ASSIGNMENT = re.compile(r"(\.\w+)?( [-+*/^|&]?= |\+\+)")


def rewrite(text: str, spell: Callable[[Access], str]) -> str:
    """Replaces each outermost array element in `text` with `spell`'s result."""
    result = ""
    while match := _ARRAY.search(text):
        depth, start, end = 1, match.end(), match.end()
        indices = []
        while depth:
            depth += (text[end] in "[(") - (text[end] in "])")
            if depth == 0 or (depth == 1 and text[end] == ","):
                indices.append(text[start:end].strip())
                start = end + 1
            end += 1
        store = _ASSIGNMENT.match(text, end) is not None
        result += text[: match.start()] + spell(Access(match[1], tuple(indices), store))
        text = text[end:]
    return result + text


@lru_cache(maxsize=4096)
def accesses(text: str) -> tuple[Access, ...]:
    """Lists the array elements in `text`, including those inside subscripts."""
    found: list[Access] = []

    def record(access: Access) -> str:
        found.append(access)
        for index in access.indices:
            found.extend(accesses(index))
        return ""

    rewrite(text, record)
    return tuple(found)
