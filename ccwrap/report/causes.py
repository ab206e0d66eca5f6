"""Narrow a reason that lists what might stand in the way down to the one thing that does, and its line."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ccwrap.core.exclusion import demangled
from ccwrap.predict.decision import NO_GAIN
from ccwrap.program.flow import Loop
from ccwrap.program.module import NAME, Function, plain
from ccwrap.program.syntax import sites
from ccwrap.program.syntax.sites import Site
from ccwrap.speed import legality, screen

IRREGULAR = "its loops make calls, leave early or branch heavily"
_SLIGHT = "its regular loops are single ones, and a small part of it"
_CALL = re.compile(rf"^  (?:%\S+ = )?(?:\w+ )?(?:call|invoke) (?P<type>[^@\n]*?)(?:@(?P<name>{NAME})|%[-\w.]+|\")\(")
_PARTS = re.compile(r"; (?=clone: |loop \d+: |the lock file's entry)")
_REFUSED = re.compile(r"(?:jam|tile|unroll|interleave|width|ii|separate)\b[^:]*: ")
_GIVEN_UP = re.compile(r"(?:loop \d+|tile[^:]*|\w+): |the lock file's entry")
_SYSTEM = ("/usr/include/", "/usr/lib/", "/usr/local/include/")
_OF_LOOP = re.compile(r"loop (\d+): ")


def short_name(name: str) -> str:
    """Without a C++ function's parameters."""
    return re.sub(r"(?<=[\w>\]])(?<!operator)\(.*", "", demangled(name).replace("(anonymous namespace)::", ""))


class Causes:
    """`is_located` says that the function is from a compile with line tables. `options` are that compile's."""

    def __init__(self, function: Function, is_located: bool, options: Sequence[str]) -> None:
        self._function, self._flow, self._options = function, function.flow, options
        self._home = sites.function_site(function.module, function.name) if is_located else None
        self._sites = sites.loop_sites(function.module, function.name) if self._home else [None] * len(self._flow.loops)

    def _at(self, site: Site | None) -> str:
        if not (site and self._home):
            return ""
        return (
            f" at line {site.line}"
            if site.file == self._home.file
            else f" at {os.path.basename(site.file)}:{site.line}"
        )

    def _line(self, instruction: str) -> str:
        """Code from a system header goes by the user's line that calls it."""
        found = sites.instruction_sites(self._function.module, instruction) if self._home else []
        return self._at(min(found, key=lambda site: os.path.realpath(site.file).startswith(_SYSTEM), default=None))

    def _loop(self, loop: Loop) -> str:
        """One that `goto` made has no statement, and goes by its first instruction."""
        at = self._at(self._sites[loop.number]) or next(filter(None, map(self._line, self._instructions(loop))), "")
        return f"the loop{at}" if at else f"loop {loop.number}"

    def _in_block(self, block: int) -> list[str]:
        """An invoke and a switch take several lines."""
        return re.split(r"\n(?=  [^ \]])", re.sub(r"\n +#dbg_.*", "", self._flow.blocks[block]))

    def _instructions(self, loop: Loop | None) -> Iterator[str]:
        return (each for b in self._flow.order if not loop or b in loop.blocks for each in self._in_block(b))

    def _first(self, pattern: str, loop: Loop | None) -> tuple[re.Match[str], str] | None:
        found = ((match, each) for each in self._instructions(loop) if (match := re.search(pattern, each)))
        return next(((match, self._line(each)) for match, each in found), None)

    def _hottest(self, loops: Sequence[Loop]) -> Loop:
        return max(loops, key=lambda loop: screen.heat(self._function, [loop.number]))

    def _call(self, loop: Loop | None, spares_maths: bool = True) -> str:
        for each in self._instructions(loop):
            if not (found := _CALL.match(each)) or (found["name"] or "").startswith("llvm."):
                continue
            if not (spares_maths and found["name"] and found["type"].endswith(("float ", "double "))):
                if " asm " in found["type"]:
                    return f"has inline assembly{self._line(each)}"
                callee = short_name(plain(found["name"])) if found["name"] else "through a pointer"
                return f"calls {callee}{self._line(each)}"
        return ""

    def _early_exit(self, loop: Loop) -> str:
        ends = (self._line(self._in_block(block)[-1]) for block in self._flow.exits(loop) if block not in loop.latches)
        return next((at for at in ends if at and at != self._at(self._sites[loop.number])), "")

    def _left_early(self, loop: Loop | None) -> str:
        return f"it can be left early{self._early_exit(loop)}" if loop else ""

    def _irregular(self, loop: Loop | None) -> str:
        loop = loop or self._hottest(self._flow.loops)
        if inner := [each for each in loop.children if not screen.is_computation(self._function, each)]:
            return self._irregular(self._hottest(inner))
        if call := self._call(loop):
            return f"{self._loop(loop)} {call}"
        if len(exits := self._flow.exits(loop)) > 1:
            return f"{self._loop(loop)} can be left early{self._early_exit(loop)}"
        if not exits:
            return f"{self._loop(loop)} never ends"
        forks = sum(len(self._flow.successors[block]) - 1 for block in loop.blocks) - 1
        return f"{self._loop(loop)} branches too much: it has {forks} branches"

    def _unmeasured(self, _: Loop | None) -> str:
        loop = self._hottest([each for each in self._flow.loops if screen.is_computation(self._function, each)])
        if found := self._first(r"x86_fp80|fp128|@llvm\.x86\.", loop):
            what = {"x86_fp80": "long double", "fp128": "128-bit floating point"}.get(found[0][0], "an x86 intrinsic")
            return f"{self._loop(loop)} uses {what}{found[1]}, for which the model has no measurements"
        size = legality.loop_size(self._function, loop.number)
        return f"{self._loop(loop)} is too large for the model, with {size} instructions"

    def _directed(self, loop: Loop | None) -> str:
        if "-fno-unroll-loops" in self._options:
            return "-fno-unroll-loops already directs its loops"
        directed = self._function.directed_loops
        own = (each for each in self._flow.loops if each.number in directed and (not loop or loop in each.nest))
        found = next((each for each in own if not any(inner.number in directed for inner in each.children)), None)
        return f"a pragma already directs {self._loop(found)}" if found else ""

    def _volatile(self, loop: Loop | None) -> str:
        found = self._first(
            r"\b(?:load|store) (volatile)|\b(?:load|store) atomic|= (?:atomicrmw|cmpxchg)|^  fence", loop
        )
        return f"has {'a volatile' if found[0][1] else 'an atomic'} access{found[1]}" if found else ""

    def _effects(self, loop: Loop | None) -> str:
        copies = self._first(r"@llvm\.(mem(?:cpy|move|set))\.", loop)
        call = self._call(loop) or (copies and f"does a {copies[0][1]}{copies[1]}") or self._call(loop, False)
        return call and f"it {call}"

    def _either_zero(self, loop: Loop | None) -> str:
        found = self._first(r"@(?:llvm\.|f)(min|max)(?:num|[fl]?\()", loop)
        return f"f{found[0][1]}{found[1]}" if found else ""

    def _folded(self, loop: Loop | None) -> str:
        sums = self._first(r"@llvm\.fmuladd", loop)
        maths = self._first(r"call [^@]*(?:float|double) @(?!llvm\.f(?:muladd|abs))(?:llvm\.)?(\w+)", loop)
        if bool(sums) == bool(maths):
            return ""
        return f"simplifying {f'{maths[0][1]}{maths[1]}' if maths else 'a multiply-add in it'}"

    def _unmodelled(self, loop: Loop | None) -> str:
        if access := self._volatile(loop):
            return f"Polly cannot model the nest, which {access}"
        is_regular = not loop or screen.is_computation(self._function, loop)
        return "" if is_regular else f"Polly cannot model the nest, since {self._irregular(loop)}"

    def _strided(self, loop: Loop | None) -> str:
        found = self._first(r"= (and|[us]rem|[us]div|lshr) ", loop)
        does = found and f"{'masks' if found[0][1] == 'and' else 'divides'} a subscript{found[1]}"
        return f"it {does or 'steps by more than 1'}"

    def _assembly(self, _: Loop | None) -> str:
        found = self._first(r'call [^"@]*asm [^"]*"[^"]', None)
        return f"its inline assembly{found[1]} cannot be copied" if found else ""

    def _code_model(self, _: Loop | None) -> str:
        return next((f"it is compiled with {each}" for each in self._options if each.startswith("-mcmodel=")), "")

    def _wide_vector(self, _: Loop | None) -> str:
        return f"it {'returns' if '<' in self._function.header.partition('@')[0] else 'takes'} a vector"

    def narrowed(self, reason: str, number: int | None = None) -> str:
        """`number` is of the loop that it is about, unless a part of it names another."""
        told, loop = [], None if number is None else self._flow.loops[number]
        for part in parts([reason]):
            named = _OF_LOOP.match(part)
            own = self._flow.loops[int(named[1])] if named and int(named[1]) < len(self._flow.loops) else loop
            for phrase, find, general in _BROAD:
                if found := re.search(phrase, part):
                    part = part.replace(found[0], find(self, own) or general)
            told.append(part)
        return "; ".join(told)

    def chief(self, reasons: Sequence[str]) -> str:
        """The first of its narrowed reasons, with the line of the loop that it is about."""
        reason, loops = chief(reasons), self._flow.loops
        if (named := _OF_LOOP.match(reason)) and int(named[1]) < len(loops):
            rest = reason[named.end() :]
            return f"{self._loop(loops[int(named[1])])}{' cannot get' if _REFUSED.match(rest) else ':'} {rest}"
        if reason == NO_GAIN and (regular := [each for each in loops if screen.is_computation(self._function, each)]):
            others = len({self._loop(each) for each in regular}) > 1
            return f"{NO_GAIN} for {self._loop(self._hottest(regular))}{' and the others' * others}"
        if reason == _SLIGHT and loops:
            if screen.is_computation(self._function, hottest := self._hottest(loops)):
                return f"{self._loop(hottest)} is in no regular nest, and too small a part of the function to plan"
            return self._irregular(hottest)
        return reason


# What the planner and the plugin say; how to find the very cause; and the words for when that cannot be found.
_BROAD: Sequence[tuple[str, Callable[[Causes, Loop | None], str], str]] = (
    (IRREGULAR, Causes._irregular, "its loops are irregular"),
    (
        "the model has no measurements for loops this large.*intrinsics",
        Causes._unmeasured,
        "the model knows no such loops",
    ),
    (
        r"a pragma or flag of yours (already directs it(s loops|, or a loop inside it)|needs clang's own passes)",
        Causes._directed,
        "you already direct its loops",
    ),
    ("has a volatile or atomic access", Causes._volatile, "has an access that must stay in order"),
    (
        "it calls a function that may (read or write memory, or )?throw",
        Causes._effects,
        "it makes a call with side effects",
    ),
    ("it can be left early(?! at )", Causes._left_early, "it can be left early"),
    ("fmin or fmax", Causes._either_zero, "a floating-point extreme"),
    (
        "folding or rewriting a multiply-add or a maths function",
        Causes._folded,
        "simplifying its floating-point arithmetic",
    ),
    ("Polly cannot model the nest, or sees no gain", Causes._unmodelled, "Polly cannot improve the nest"),
    ("it steps by more than 1 or masks a subscript", Causes._strided, "it has an uneven subscript"),
    ("its inline assembly has labels, directives or vectors", Causes._assembly, "its inline assembly cannot be copied"),
    ("its code model is kernel or large", Causes._code_model, "its code model allows no copy"),
    ("it takes or returns a vector", Causes._wide_vector, "its signature has a vector"),
)


def parts(reasons: Sequence[str]) -> list[str]:
    """The planner joins a function's reasons into one text."""
    return list(dict.fromkeys(part for reason in reasons for part in _PARTS.split(reason)))


def chief(reasons: Sequence[str]) -> str:
    """The one reason to show first. A stale entry in the lock file is what the user can mend."""
    return min(parts(reasons), key=lambda part: not part.startswith("the lock file's entry"), default="")


def against(row: Mapping[str, Any]) -> list[str]:
    """Of a function that the model has planned, only the reasons for which a better plan was given up."""
    is_models = row["plan"] and row["origin"] != "lock" and "bytes" not in row
    return [part for part in parts(row["reasons"]) if not is_models or _GIVEN_UP.match(part)]


def in_general(reason: str) -> str:
    """For a function whose code is not at hand."""
    for phrase, _, general in _BROAD:
        reason = re.sub(phrase, general, reason)
    return reason
