"""A choice that clang makes without a branch may hide a secret, so a candidate must make it without one too."""

from __future__ import annotations

import re

from ccwrap.program.module import Function, Module

_CHOICE = re.compile(r"= (?:select|and i1|or i1|[sz]ext i1) |@llvm\.(?:[su](?:min|max)|abs|[su](?:add|sub)\.sat)\.")
_DEFINITION = re.compile(r"^  (%[-\w.]+) = (.*)", re.M)
_COMPARISON = re.compile(r"icmp (?:samesign )?(\w+) (\w+) (\S+), ([-\w%.]+)")
_JOINED = ("and i1", "or i1", "xor i1", "select i1", "phi i1", "freeze i1")
_Test = tuple[str, ...]


def has_one(function: Function) -> bool:
    return bool(_CHOICE.search(function.text))


def _tests(function: Function) -> tuple[set[_Test], set[_Test]]:
    """Its comparisons that decide a branch, and all of them. Each is known by what other passes seldom change."""
    defined = dict(_DEFINITION.findall(function.text))
    deciding = list(dict.fromkeys(re.findall(r"^  br i1 (%[-\w.]+)", function.text, re.M)))
    for name in deciding:
        if (text := defined.get(name, "")).startswith(_JOINED):
            deciding += set(re.findall(r"%[-\w.]+", text)).difference(deciding)

    def origin(operand: str) -> str:
        return defined[operand].split()[0] if operand in defined else operand

    tests = {
        name: ("equal" if found[1] in ("eq", "ne") else "order", found[2], origin(found[3]), origin(found[4]))
        for name, text in defined.items()
        if (found := _COMPARISON.match(text))
    }
    return {tests[name] for name in deciding if name in tests}, set(tests.values())


def lost(own: Module, other: Module) -> set[str]:
    """The functions that branch on a comparison which clang's code only computes with."""
    found = set()
    for name in own.functions.keys() & other.functions.keys():
        if has_one(clangs := own.functions[name]):
            deciding, every = _tests(clangs)
            if _tests(other.functions[name])[0] & (every - deciding):
                found.add(name)
    return found
