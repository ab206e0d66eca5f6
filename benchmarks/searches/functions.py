"""Pass-sequence problems: the code size of one function, which is deterministic.

After inlining, where a plan's sequence runs, a function has only a few sizes to find. So there are harder
problems too, which start from the front end's unoptimised IR.
"""

from __future__ import annotations

import functools
import json
from pathlib import Path

from benchmarks import debian
from benchmarks.loop_programs import FLAGS, PROGRAMS
from benchmarks.searches.case import Case
from benchmarks.searches.llvm import TIMEOUT, Compiler
from ccwrap.core import files, passes, processes, toolchain
from ccwrap.driver.unit import Unit
from ccwrap.program.module import Function, Module, decode, encode
from ccwrap.search.problem import Costs, Point, Sequences

MEMO = Path(__file__).resolve().parents[2] / "build" / "searches"
REPORTED_KERNELS = ("knapsack", "dilate", "quantized_product", "logistic_regression")
DEVELOPMENT_KERNELS = ("nearest_points", "latency_histogram", "fir_lowpass", "chip_cooling")
REPORTED_FILES = ("bzip2/bzlib.c", "lz4/lib/lz4hc.c", "lua5.4/src/ltable.c", "lua5.4/src/ldo.c")
DEVELOPMENT_FILES = ("lz4/lib/xxhash.c", "lua5.4/src/lobject.c", "lua5.4/src/lstring.c", "lua5.4/src/lgc.c")
SIZES = range(100, 200)  # instructions


@functools.cache
def _unit(program: str) -> Unit:
    source = next(path for path in PROGRAMS if path.stem == program)
    return Unit(toolchain.find("clang-19", False, ""), source, FLAGS)


_AT_O3 = {"loop-unroll": "loop-unroll<O3>"}


def _case(unit: Unit, function: Function) -> Case:
    """Sizes are kept in build/searches, so a second run compiles next to nothing."""
    tools, name = unit.tools.toolchain, function.name
    root = Path(tools.opt).resolve().parents[1]
    ir = processes.check([str(root / "bin/llvm-extract"), "-func", name], TIMEOUT, encode(function.module.text))
    compiler = Compiler(root / "lib/libLLVM.so.1")
    MEMO.mkdir(parents=True, exist_ok=True)
    memo = MEMO / f"{name}-{files.digest(tools.banner, function.hash)[:12]}.jsonl"
    known: dict[str, int] = dict(map(json.loads, memo.read_text().splitlines())) if memo.exists() else {}

    def size(point: Point) -> int:
        spelled = (_AT_O3.get(name, passes.SPELLINGS[name]) for name in map(passes.NAMES.__getitem__, point))
        pipeline = f"function({','.join([*passes.PREPARING, *spelled])})"
        key = files.digest(pipeline)[:16]
        if key not in known:
            known[key] = compiler.size(ir, f"require<globals-aa>,{pipeline}")
            with memo.open("a") as stream:
                print(json.dumps([key, known[key]]), file=stream)
        return known[key]

    space = Sequences(len(passes.NAMES), tuple(map(passes.NAMES.index, passes.DEFAULT)), passes.MAX_LENGTH)
    default = size(space.default)

    def evaluate(point: Point) -> Costs:
        return (size(point) / default,)

    return Case(name, space, (), evaluate)


def inlined(program: str) -> Case:
    """The kernel of a program in benchmarks/loops, which is its first function."""
    unit = _unit(program)
    return _case(unit, next(iter(unit.module.functions.values())))


def unoptimised(path: str) -> Case:
    """The first function with a loop and a size in SIZES, in a file of a Debian package."""
    unit = _unit(REPORTED_KERNELS[0])  # for its spelling of the passes, which depends only on the flags
    package, _, file = path.partition("/")
    with files.Scratch() as scratch:
        folder = debian.copy_source(package, Path(scratch / package))
        (folder / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH ""\n')  # as debian/rules does
        front_end = ["-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", f"-I{folder}", "-o", "-"]
        text = processes.check([unit.tools.toolchain.clang, *FLAGS, *front_end, str(folder / file)], TIMEOUT)
    candidates = Module(decode(text)).functions.values()
    return _case(unit, next(function for function in candidates if function.size in SIZES and function.flow.loops))
