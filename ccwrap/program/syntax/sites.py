"""Where each IR loop stands in the source, by the line tables of its module."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ccwrap.core.errors import Fallback
from ccwrap.program.flow import ControlFlow, Loop
from ccwrap.program.module import Module, unescaped

_NODE = re.compile(r"\n(!\d+) = (?:distinct )?(!.*)")
_FIELD = re.compile(r'(\w+): (?:"([^"]*)"|([^,)]*))')
_LOOP = re.compile(r"!llvm\.loop (!\d+)")
_NODES: WeakKeyDictionary[Module, dict[str, str]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Site:
    """The start of a loop's statement or, for a loop that a macro wrote, of the macro's use."""

    file: str
    line: int
    column: int  # 0 when unknown
    function: str  # the source's name for the function around it
    call: str  # tells the inlined copies of that function apart


def _nodes(module: Module) -> dict[str, str]:
    if module not in _NODES:
        _NODES[module] = dict(_NODE.findall(module.text, max(module.text.find("\n!0 = "), 0)))
    return _NODES[module]


def _fields(node: str) -> dict[str, str]:
    return {name: unescaped(text) if text else value for name, text, value in _FIELD.findall(node)}


def _site(nodes: dict[str, str], flow: ControlFlow, loop: Loop) -> Site | None:
    # A latch inside an inner loop may carry that loop's mark, so it is asked last.
    latches = sorted(loop.latches, key=lambda latch: flow.loop_of[latch] is not loop)
    marks = (mark for latch in latches for mark in _LOOP.findall(flow.blocks[latch]))
    operands = (nodes.get(operand, "") for mark in marks for operand in nodes[mark][2:-1].split(", "))
    return _located(nodes, next((operand for operand in operands if operand.startswith("!DILocation(")), ""))


def _located(nodes: dict[str, str], node: str) -> Site | None:
    location = _fields(node)
    if not int(location.get("line", 0)):
        return None
    scope = nodes[location["scope"]]
    file = _fields(nodes[_fields(scope)["file"]])
    while not scope.startswith("!DISubprogram("):
        scope = nodes[_fields(scope)["scope"]]
    path = os.path.join(file["directory"], file["filename"])
    name = _fields(scope).get("name", "")
    return Site(path, int(location["line"]), int(location.get("column", 0)), name, location.get("inlinedAt", ""))


def loop_sites(located: Module, name: str) -> list[Site | None]:
    if name not in located.functions:
        raise Fallback("ast", f"the module does not define {name}")
    flow = located.functions[name].flow
    return [_site(_nodes(located), flow, loop) for loop in flow.loops]


def function_site(located: Module, name: str) -> Site | None:
    mark = name in located.functions and re.search(r" !dbg (!\d+)", located.functions[name].header)
    own = _fields(_nodes(located)[mark[1]]) if mark else {}
    if "line" not in own:
        return None
    file = _fields(_nodes(located)[own["file"]])
    return Site(os.path.join(file["directory"], file["filename"]), int(own["line"]), 0, own.get("name", name), "")


def instruction_sites(located: Module, instruction: str) -> list[Site]:
    """Its own, and then that of each call through which it was inlined."""
    mark, nodes, found = re.search(r"!dbg (!\d+)", instruction), _nodes(located), []
    node = mark[1] if mark else ""
    while site := _located(nodes, nodes.get(node, "")):
        found.append(site)
        node = site.call
    return found


def places_of(located: Module, text: str) -> set[tuple[int, int]]:
    """The line and column of each of its instructions."""
    locations = (_fields(_nodes(located).get(mark, "")) for mark in re.findall(r"!dbg (!\d+)", text))
    return {(int(each["line"]), int(each.get("column", 0))) for each in locations if int(each.get("line", 0))}


def describe_loops(located: Module, name: str) -> list[tuple[str, int] | None]:
    """Each IR loop's file and line, or None for one that no loop statement made."""
    return [(site.file, site.line) if site else None for site in loop_sites(located, name)]


def compilation_folder(located: Module) -> str:
    """The folder in which the module was compiled."""
    nodes = _nodes(located)
    unit = next((node for node in nodes.values() if node.startswith("!DICompileUnit(")), None)
    if not unit:
        raise Fallback("ast", "the module has no line tables")
    return os.path.abspath(_fields(nodes[_fields(unit)["file"]])["directory"])
