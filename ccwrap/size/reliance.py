"""What a program may owe to clang's own inlining and folding, and a candidate must therefore keep.

A link with --gc-sections may work only because a call was folded away, and a deep recursion only because it became
a jump or a loop. Both are read from the IR after inlining.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from ccwrap.program.module import NAME, Function, Module, plain
from ccwrap.size.pinning import references

_POINTER = "*"  # stands for whatever is called through one
_CALL = re.compile(rf"^  (?:%{NAME} = )?(\w*tail )?(?:call|invoke) [^@\n]*? ([@%])({NAME})\(.*", re.M)
_NOTHING = r"(?:\n(?: +#dbg_|  %\S+ = phi |  (?:tail )?call void @llvm\.lifetime\.end).*)*"
_ENDING = re.compile(rf"{_NOTHING}\n  (?:ret |br label %({NAME}))")
Sets = dict[str, frozenset[str]]


def _returns(text: str, position: int) -> bool:
    """Whether nothing but jumps lies between this end of a line and a return."""
    for _ in range(8):
        if not (ending := _ENDING.match(text, position)) or not ending[1]:
            return bool(ending)
        position = text.index("\n", text.index(f"\n{ending[1]}:") + 1)
    return False


def _calls(function: Function) -> list[tuple[str, bool]]:
    """Each callee, and whether the caller's frame stays on the stack."""
    return [
        (plain(call[3]) if call[2] == "@" else _POINTER, not (call[1] and _returns(function.text, call.end())))
        for call in _CALL.finditer(function.text)
        if not call[3].startswith("llvm.")
    ]


def _gathered(own: Mapping[str, Iterable[str]], edges: Mapping[str, Iterable[str]]) -> Sets:
    """For each name, what it and all that it reaches have in `own`."""
    found = {name: frozenset(own[name]) for name in edges}
    before: dict[str, list[str]] = {name: [] for name in edges}
    for name, others in edges.items():
        for other in before.keys() & set(others):
            before[other].append(name)
    pending = dict.fromkeys(edges)
    while pending:
        del pending[name := next(iter(pending))]
        for user in before[name]:
            if not found[name] <= found[user]:
                found[user], pending[user] = found[user] | found[name], None
    return found


class Reliance:
    def __init__(self, module: Module) -> None:
        self.module = module
        self._calls = {name: _calls(function) for name, function in module.functions.items()}

    @cached_property
    def _uses(self) -> dict[str, list[str]]:
        return references(self.module)

    def needs(self, undefined: frozenset[str]) -> Sets:
        """For each function and variable, the symbols that a link must supply once it is kept."""
        return _gathered({name: undefined.intersection(used) for name, used in self._uses.items()}, self._uses)

    @cached_property
    def reached(self) -> Sets:
        callees = {name: [callee for callee, _ in calls] for name, calls in self._calls.items()}
        return _gathered(callees, callees)

    @cached_property
    def stacked(self) -> Sets:
        """What each function can reach with a frame left on the stack."""
        own = {
            name: [far for callee, stays in calls if stays for far in (callee, *self.reached.get(callee, ()))]
            for name, calls in self._calls.items()
        }
        return _gathered(own, {name: [callee for callee, _ in calls] for name, calls in self._calls.items()})

    def _nested(self, name: str) -> int:
        """How many of its calls lead back to it and keep its frame."""
        return sum(stays and name in self.reached.get(callee, ()) for callee, stays in self._calls[name])

    def keeps_tail_calls(self, other: Reliance) -> bool:
        """Whether `other` is flat wherever this is: in a recursion, and on the way out of the file."""
        for name, stacked in other.stacked.items():
            if name in self.stacked:
                exits = self.reached[name] - self.stacked[name] - self.module.functions.keys()
                if not stacked.isdisjoint(exits) or other._calls[name].count((name, True)) > self._nested(name):
                    return False
            if name in stacked:
                cycle = (each for each in stacked if name in other.reached.get(each, ()))
                if not any(each in self.stacked.get(each, ()) for each in cycle):
                    return False
        return True
