"""Cut one function out of its module, and make the copies of it that are counted and timed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from ccwrap.program.module import NAME, Module, size_of
from ccwrap.program.tools import Tools

KERNEL = "kernel"
_ROOTS = re.compile(r"\n@llvm\.(?:used|compiler\.used|global_ctors|global_dtors) = .*")
_LINKAGE = re.compile(r" (?:internal|private|linkonce(?:_odr)?|weak(?:_odr)?|hidden|comdat(?:\([^)]*\))?)(?= )")
_BLOCK_START = re.compile(rf"(?:{NAME}:.*\n)(?:  %\S+ = (?:phi|landingpad) .*\n| {{4,}}.*\n)*")


def _renamed(text: str, old: str, new: str) -> str:
    return re.sub(rf'@(?:{re.escape(old)}|"{re.escape(old)}")(?![-\w.$])', f"@{new}", text)


def isolate(tools: Tools, module: Module, name: str) -> Module:
    """The function, as the only external one and called `kernel`, with all that it needs. Loops keep their numbers."""
    function = module.functions[name]
    header = _LINKAGE.sub("", function.header)
    text = _ROOTS.sub("", module.edited({name: header + function.text[len(function.header) :]}, []).text)
    if name != KERNEL:
        text = _renamed(_renamed(text, KERNEL, f"{KERNEL}.other"), name, KERNEL)
    return tools.opt(Module(text), "internalize,globaldce", ["-strip-debug", f"-internalize-public-api-list={KERNEL}"])


def renamed(module: Module, name: str) -> Module:
    return Module(_renamed(module.text, KERNEL, name))


def as_copies(module: Module, names: Iterable[str]) -> Module:
    """An isolated module with its function repeated under each of these names."""
    text = module.functions[KERNEL].text
    copies = [_renamed(text, KERNEL, name) for name in names]
    is_named_elsewhere = module.text.count(f"@{KERNEL}") > text.count(f"@{KERNEL}")
    return module.edited({KERNEL: "\n\n".join([text] * is_named_elsewhere + copies)}, [])


def placed(module: Module, offsets: Mapping[str, int]) -> Module:
    """Start each of these functions so many bytes into a cache line."""
    replacements = {}
    for name, offset in offsets.items():
        function = module.functions[name]
        assert function.group
        head, rest = function.header[: function.group.end()], function.header[function.group.end() :]
        prefix = f" align 64 prefix [{64 + offset} x i8] zeroinitializer"
        replacements[name] = head + prefix + re.sub(r" align \d+", "", rest) + function.text[len(function.header) :]
    return module.edited(replacements, [])


def counted(module: Module) -> Module:
    """An isolated module that adds the instructions run in loop n's own blocks to `uint64_t ccwrap_counts[n]`.

    `ccwrap_loops` is their number. Its attributes no longer hold, so it must be compiled without optimising.
    """
    flow = module.functions[KERNEL].flow
    blocks = list(flow.blocks)
    for index, loop in flow.loop_of.items():
        start = _BLOCK_START.match(blocks[index])
        assert start
        place = f"ptr getelementptr (i64, ptr @ccwrap_counts, i64 {loop.number})"
        size = size_of(blocks[index])
        count = f"  %old.{index} = load i64, {place}\n  %new.{index} = add i64 %old.{index}, {size}\n"
        blocks[index] = f"{start[0]}{count}  store i64 %new.{index}, {place}\n{blocks[index][start.end() :]}"
    variables = [
        f"@ccwrap_counts = global [{len(flow.loops)} x i64] zeroinitializer",
        f"@ccwrap_loops = constant i32 {len(flow.loops)}",
    ]
    return module.edited({KERNEL: "\n\n".join(blocks)}, variables)
