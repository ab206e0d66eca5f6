"""Make a module report each block that it runs and each access that it makes, to probe.c."""

from __future__ import annotations

import ctypes
import re

from ccwrap.program.module import NAME, Function, Module

_MATHEMATICS = re.compile(
    r"(a?(sin|cos|tan)h?|atan2|exp(2|m1)?|log(2|10|1p)?|pow|sqrt|cbrt|hypot|floor|ceil|trunc|l?l?(round|rint)"
    r"|nearbyint|fmod|fm(in|ax)|ldexp|erfc?|c(abs|arg|exp|sqrt))f?|__(mul|div)[sd]c3"
)
_CHARACTER_TABLES = re.compile(r"__ctype_\w+_loc")
_PROVIDED = re.compile(r"__(mul|div)[sd]c3|__dso_handle|llvm\..*")  # by the compiler or the linker
_EXTERNAL = re.compile(rf"^(?:declare [^@\n]*@({NAME})\(|@({NAME}) = external )", re.M)
_VARIABLE = re.compile(rf"^@({NAME}) = (.*)", re.M)
_GLOBAL = re.compile(rf"@({NAME})")
_TYPE = r"(<\d+ x \w+>|\w+)"
_LOAD = re.compile(rf"  %\S+ = load (?:volatile )?{_TYPE}, (ptr .*?), align ")
_STORE = re.compile(rf"  store (?:volatile )?{_TYPE} .*?, (ptr (?:%\S+|@\S+|getelementptr .*\))), align ")
_POINTER = r"ptr [^%@]*?(getelementptr [^(]*\([^)]*\)|[%@][^,]+)"
_TRANSFER = re.compile(rf".*@llvm\.mem(?:cpy|move)\S*\({_POINTER}, {_POINTER}, i64 (?:noundef )?([^,]+),")
_SET = re.compile(rf".*@llvm\.memset\S*\({_POINTER}, i8 [^,]+, i64 (?:noundef )?([^,]+),")
_OPENING = re.compile(r"\S|  %\S+ = (?:phi|landingpad|alloca) |    ")
_READ, _WRITTEN = 1, 2
_BYTES_PER_INSTRUCTION = 8  # what a copy is charged
_WIDTHS = {"ptr": 8, "double": 8, "float": 4}


def _externals(module: Module) -> set[str]:
    return {function or variable for function, variable in _EXTERNAL.findall(module.text)}


def absent(module: Module, name: str | None = None) -> list[str]:
    """The symbols that a function, or else the module, may reach and that neither it nor the C library defines."""
    reached = _externals(module)
    if name is not None:
        variables = dict(_VARIABLE.findall(module.text))
        pending, seen = [name], {name}
        for symbol in pending:
            text = module.functions[symbol].text if symbol in module.functions else variables.get(symbol, "")
            pending += (found := set(_GLOBAL.findall(text)) - seen)
            seen |= found
        reached &= seen
    library = ctypes.CDLL("libm.so.6")
    return sorted(symbol for symbol in reached if not _PROVIDED.fullmatch(symbol) and not hasattr(library, symbol))


def first_loops(module: Module) -> dict[str, int]:
    """Loops are numbered through the whole module."""
    firsts, total = {}, 0
    for name, function in module.functions.items():
        firsts[name] = total
        total += len(function.flow.loops)
    return firsts


def _width(type_: str) -> int:
    if type_.startswith("<"):
        count, _, element = type_[1:-1].split()
        return int(count) * _width(element)
    return _WIDTHS.get(type_) or ((int(type_[1:]) + 7) // 8 if type_[1:].isdigit() else 16)


def _access(pointer: str, size: int | str, use: int) -> str:
    return f"  call void @ccwrap_access({pointer}, i64 {size}, i32 {use})"


def _reports(line: str) -> list[str]:
    if match := _LOAD.match(line):
        return [_access(match[2], _width(match[1]), _READ)]
    if match := _STORE.match(line):
        return [_access(match[2], _width(match[1]), _WRITTEN)]
    if "@llvm.mem" not in line:
        return []
    if match := _TRANSFER.match(line):
        reports = [_access(f"ptr {match[2]}", match[3], _READ), _access(f"ptr {match[1]}", match[3], _WRITTEN)]
        return [*reports, f"  call void @ccwrap.copying(i64 {match[3]})"]
    if match := _SET.match(line):
        return [_access(f"ptr {match[1]}", match[2], _WRITTEN), f"  call void @ccwrap.copying(i64 {match[2]})"]
    return ["  call void @ccwrap_access(ptr null, i64 -1, i32 0)"]  # what cannot be followed ends the trial


def _traced(function: Function, first_loop: int) -> str:
    blocks = []
    for index, block in enumerate(function.flow.blocks):
        lines = block.split("\n")
        start = next(i for i, line in enumerate(lines) if not _OPENING.match(line))
        loop = function.flow.loop_of.get(index)
        count = f"  call void @ccwrap_count(i64 {first_loop + loop.number if loop else -1}, i64 {len(lines) - 1})"
        body = [new for line in lines[start:] for new in (*_reports(line), line)]
        blocks.append("\n".join([*lines[:start], count, *body]))
    return "\n\n".join(blocks)


def traced(module: Module) -> Module:
    """It must be compiled without optimising. A structure that was passed by value is now passed by its address.

    All that it does not define, mathematics apart, becomes a null address, so a call to allocate or print crashes.
    """
    firsts = first_loops(module)
    appended = [
        "declare void @ccwrap_access(ptr, i64, i32)",
        "declare void @ccwrap_count(i64, i64)",
        "define internal void @ccwrap.copying(i64 %bytes) {",
        f"  %cost = udiv i64 %bytes, {_BYTES_PER_INSTRUCTION}",
        "  call void @ccwrap_count(i64 -1, i64 %cost)",
        "  ret void",
        "}",
    ]
    text = module.edited({name: _traced(f, firsts[name]) for name, f in module.functions.items()}, appended).text
    allowed = (_MATHEMATICS, _CHARACTER_TABLES, _PROVIDED)
    barred = {name for name in _externals(module) if not any(pattern.fullmatch(name) for pattern in allowed)}
    names = {name: f"@ccwrap.absent.{number}" for number, name in enumerate(sorted(barred))}
    text = _GLOBAL.sub(lambda match: names.get(match[1], match[0]), text)
    text = re.sub(r"^declare (?:extern_weak )?(?=[^@\n]*@ccwrap\.absent)", "declare extern_weak ", text, flags=re.M)
    text = re.sub(r"^(@ccwrap\.absent\.\d+ = )external", r"\1extern_weak", text, flags=re.M)
    return Module(re.sub(r" byval\([^)]*\)", "", text))
