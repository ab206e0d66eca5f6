"""Count each hot function's loop iterations in one run, so that only the loops that matter are searched."""

from __future__ import annotations

import itertools
import os
import re
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ccwrap.core import installation, processes
from ccwrap.core.errors import Fallback
from ccwrap.program.module import Function, encode
from ccwrap.program.tools import Tools
from ccwrap.speed.legality import loop_size
from ccwrap.tune.build import Build, Compile
from ccwrap.tune.linking import Linker
from ccwrap.tune.runs import Runner
from ccwrap.tune.targets import Target

_COUNTERS = 8192  # as in toolchain/counts.c
_PHIS = re.compile(r".*\n(?:  \S+ = phi .*\n)*")


def _counting(function: Function, slots: Sequence[int]) -> str:
    blocks = list(function.flow.blocks)
    for loop, slot in zip(function.flow.loops, slots, strict=True):
        block = blocks[loop.header]
        if slot < _COUNTERS and "landingpad" not in block and (phis := _PHIS.match(block)):
            counter, name = f"ptr getelementptr (i64, ptr @ccwrap_counts, i64 {slot})", f"%ccwrap.{slot}"
            added = f"  {name} = load volatile i64, {counter}\n  {name}.more = add i64 {name}, 1\n"
            blocks[loop.header] = f"{phis[0]}{added}  store volatile i64 {name}.more, {counter}\n{block[phis.end() :]}"
    return "\n\n".join(blocks)


def _counts(build: Build, runner: Runner, linker: Linker, slots: list[tuple[Target, list[int]]]) -> Iterator[int]:
    edits: dict[Compile, dict[str, str]] = defaultdict(dict)
    inside: dict[str, list[str]] = defaultdict(list)
    for target, numbers in slots:
        for binary, owner in target.homes(build):
            edits[owner][target.name] = _counting(owner.module.functions[target.name], numbers)
            inside[binary].append(owner.object.name)
    objects = {owner.object.name: linker.folder / f"counting-{owner.object.name}.o" for owner in edits}
    for owner, texts in edits.items():
        module = owner.module.edited(texts, [f"@ccwrap_counts = external hidden global [{_COUNTERS} x i64]"])
        objects[owner.object.name].write_bytes(Tools(owner.toolchain, owner.job, 600).generate(encode(module.text)))
    runtime, counts = linker.folder / "counts.o", linker.folder / "counts"
    source = os.path.join(installation.TOOLCHAIN, "counts.c")
    processes.check([next(iter(edits)).toolchain.clang, "-fPIC", "-c", "-xc", source, "-o", str(runtime)], 120)
    for index, (binary, digests) in enumerate(inside.items()):
        output = linker.folder / f"counting-{index}"
        linker.link(build.binaries[binary], {digest: objects[digest] for digest in digests}, None, output, runtime)
        runner.install({binary: output})
    counts.write_bytes(bytes(8 * _COUNTERS))
    runner.run({"CCWRAP_COUNTS": str(counts)}, patience=3)
    return (count for (count,) in struct.iter_unpack("Q", counts.read_bytes()))


def weigh_loops(build: Build, runner: Runner, linker: Linker, targets: list[Target]) -> None:
    """Fill in each target's `loops`. Where counting fails, they stay empty and all loops weigh the same."""
    functions = [target.compile_in(build).module.functions[target.name] for target in targets]
    if any(owner.is_linked for target in targets for _, owner in target.homes(build)):
        return  # the linker makes their code
    numbers = itertools.count()
    slots = [[next(numbers) for _ in function.flow.loops] for function in functions]
    try:
        counts = dict(enumerate(_counts(build, runner, linker, list(zip(targets, slots, strict=True)))))
    except (Fallback, RuntimeError):  # such as a program that is linked without the C library
        return
    for target, function, own in zip(targets, functions, slots, strict=True):
        work = []
        for loop, slot in zip(function.flow.loops, own, strict=True):
            size = loop_size(function, loop.number) - sum(loop_size(function, inner.number) for inner in loop.children)
            work.append(counts.get(slot, 0) * size)
        target.loops = [round(each / sum(work), 4) for each in work] if any(work) else []
