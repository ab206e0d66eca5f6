"""Which functions of a file must keep clang's own passes and inlining, judged from the front end's IR.

Some operations give another result when LLVM folds them than when the program runs them. Whether they are folded
depends on the function that holds them, on those that it is inlined into, and on all that these use.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from ccwrap.program.module import NAME, Function, Module, plain

_VARIABLE = re.compile(rf"^@({NAME}) = (.*)", re.M)
_REFERENCE = re.compile(rf'c"[^"]*"|@({NAME})')
_FLOATING = re.compile(r"\b(half|bfloat|float|double|x86_fp80|fp128)\b")
_ASKS_STACK = ("llvm.frameaddress", "llvm.returnaddress", "llvm.addressofreturnaddress", "llvm.eh.dwarf.cfa")
_ASKS_OPTIMISER = ("llvm.is.constant", "llvm.objectsize", *_ASKS_STACK)
_ASSEMBLY = re.compile(r" asm (?:\w+ )*\"")
_ENTRY = re.compile(r'"(interrupt|cmse_nonsecure_entry|no_caller_saved_registers|patchable-function[\w-]*)"')
_CONVENTION = re.compile(r" (x86_intrcc|preserve_\w+cc|swift\w*cc) ")
_LOOSE = re.compile(
    r"= (?:f(?:add|sub|mul|div|cmp|neg)|call) (?:\w+ )*?(?:fast|contract|reassoc|arcp|afn|nsz|nnan|ninf) "
)
# Calls whose result is fully defined, so that folding them gives the same bits.
_EXACT = re.compile(
    r"(llvm\.)?(sqrt|fabs|floor|ceil|trunc|l?l?round(even)?|l?l?rint|nearbyint|copysign|fmod|fma|ldexp|frexp"
    r"|minnum|maxnum|minimum|maximum|expect|vector)[fl]?(\..*)?$"
)
# LLVM folds or rewrites only its intrinsics and the C library's functions, never a library's own.
_KNOWN_TO_LLVM = re.compile(
    r"llvm\..*|_*c?(a?(sin|cos|tan)(h|pi)?|atan2|sincos(pi)?|exp(2|10|m1)?|log(2|10|1p|b)?|pow|cbrt|hypot|abs|erfc?"
    r"|[lt]gamma|fdim|remainder|remquo|scalbl?n|modf|next(after|toward)|sqrt)[fl]?(_finite|_stret)?$"
)
_EITHER_ZERO = re.compile(r"(llvm\.(minnum|maxnum|vector\.reduce\.f(min|max))\.|f(min|max)[fl]?$)")
_NOT_ROUNDING = ("llvm.is.fpclass", "llvm.fpto")

# The causes that lie only in a function's arithmetic or its loops, and so do not stand in the way of a merge.
_LOOSE_RESULTS = "its floating-point results are left to the optimiser"
_X87 = "x87 arithmetic rounds wherever a register is spilled"
_DIRECTED = "a pragma or flag of yours already directs its loops"
_MERGEABLE = (_LOOSE_RESULTS, _X87, _DIRECTED)


def _may_fold_differently(callee: str) -> bool:
    """Given that it works on floating-point numbers."""
    inexact = _KNOWN_TO_LLVM.match(callee) and not (_EXACT.match(callee) or callee.startswith(_NOT_ROUNDING))
    return bool(inexact or _EITHER_ZERO.match(callee))


def _frozen(function: Function) -> str:
    """Why not even the code generator may get a recipe."""
    if marked := next(filter(function.has, ("optnone", "naked", "strictfp", "hot")), ""):
        return f"it is marked {marked}"
    if _ENTRY.search(function.attributes) or _CONVENTION.search(function.header.partition("@")[0]):
        return "it has its own way of being entered"
    if " asm " in function.text and _ASSEMBLY.search(function.text):
        return "it holds assembly"
    if _LOOSE.search(function.text):
        return _LOOSE_RESULTS
    if function.module.target.has_x87 and "sse2" not in function.features and _FLOATING.search(function.text):
        return _X87
    if function.has_loop_pragma:
        return _DIRECTED
    return ""


def references(module: Module) -> dict[str, list[str]]:
    """What each function and variable names."""
    uses = {name: sorted(map(plain, each.symbols - {name})) for name, each in module.functions.items()}
    for name, rest in _VARIABLE.findall(module.head):
        if not name.startswith("llvm."):
            uses[plain(name)] = [plain(used) for used in _REFERENCE.findall(rest) if used]
    return uses


def spread(labels: Mapping[str, str], edges: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """All that can be reached from these names, each with the label of the nearest."""
    reached, pending = dict(labels), list(labels)
    for name in pending:
        for other in edges.get(name, ()):
            if other not in reached:
                reached[other] = reached[name]
                pending.append(other)
    return reached


class Pins:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.uses = references(module)
        # What becomes of these depends on all their users.
        self._shared = {name for name, each in module.functions.items() if each.is_local}
        for name, rest in _VARIABLE.findall(module.head):
            if rest.startswith(("internal ", "private ")) and name not in module.constants:
                self._shared.add(plain(name))
        self.users: dict[str, list[str]] = defaultdict(list)
        for user, used in self.uses.items():
            for name in used:
                self.users[name].append(user)
        self.frozen = {name: why for name, each in module.functions.items() if (why := _frozen(each))}

    def _delicate(self, name: str) -> str:
        """Why the result of calling this depends on the optimiser."""
        function, declared = self.module.functions.get(name), self.module.declarations.get(name, "")
        if name.startswith(_ASKS_OPTIMISER):
            return f"{name} depends on what is inlined"
        if _may_fold_differently(name) and _FLOATING.search(function.header if function else declared):
            return f"{name} may round differently when folded"
        if function and ' section "' in function.header and ' section ".text.startup"' not in function.header:
            return f"{name} is placed in a section"
        if name in self.frozen and (why := self.frozen[name]) != _DIRECTED:
            return name + why.removeprefix("it") if why.startswith("it ") else f"in {name}, {why}"
        return ""

    @cached_property
    def pinned(self) -> dict[str, str]:
        """The functions whose IR must stay as clang makes it, each with the cause."""
        functions = self.module.functions
        if '"dontcall-' in self.module.text:
            return dict.fromkeys(functions, "a call that is marked as an error must be optimised away")
        reasons = {name: why for name in (*self.users, *functions) if (why := self._delicate(name))}
        while True:
            reached = spread(spread(reasons, self.users), self.uses)
            if not (more := {name: why for name, why in reached.items() if name in self._shared - reasons.keys()}):
                return {name: why for name, why in reached.items() if name in functions}
            reasons |= more

    @cached_property
    def fixes_inlining(self) -> str:
        """Why the inliner's thresholds must stay, if they must."""
        for name, why in self.pinned.items():
            if any(used in self.pinned for used in spread(dict.fromkeys(self.uses[name], ""), self.uses)):
                return why
        return ""

    @cached_property
    def distinct(self) -> frozenset[str]:
        """The functions that a merge must not turn into a stub, which may be a call with a frame of its own."""
        functions = self.module.functions
        own = [name for name in self.users if name.startswith(_ASKS_STACK)]
        own += [name for name, why in self.frozen.items() if why not in _MERGEABLE]
        own += [name for name, each in functions.items() if "musttail call " in each.text]
        return frozenset(functions.keys() & spread(dict.fromkeys(own, ""), self.users))
