"""Pass-sequence problems: the code size of one function, which is deterministic."""

from __future__ import annotations

import functools
import json
from pathlib import Path

from benchmarks.loop_programs import FLAGS, PROGRAMS
from benchmarks.searches.case import Case
from benchmarks.searches.llvm import TIMEOUT, Compiler
from ccwrap import files, passes, processes, toolchain
from ccwrap.driver.unit import Unit
from ccwrap.program.module import encode
from ccwrap.search.problem import Costs, Point, Sequences

MEMO = Path(__file__).resolve().parents[2] / "build" / "searches"
# One program from each family. The function is its kernel, which comes first in the file.
REPORTED = ("knapsack", "dilate", "quantized_product", "logistic_regression")
DEVELOPMENT = ("nearest_points", "latency_histogram", "fir_lowpass", "chip_cooling")


def case(program: str) -> Case:
    """Sizes are kept in build/searches, so a second run compiles next to nothing."""
    tools = toolchain.find("clang-19", False, "")
    root = Path(tools.opt).resolve().parents[1]
    unit = Unit(tools, next(path for path in PROGRAMS if path.stem == program), FLAGS)
    name = next(iter(unit.module.functions))
    ir = processes.check([str(root / "bin/llvm-extract"), "-func", name], TIMEOUT, encode(unit.module.text))
    compiler = Compiler(root / "lib/libLLVM.so.1")
    MEMO.mkdir(parents=True, exist_ok=True)
    memo = MEMO / f"{program}-{files.digest(tools.banner, unit.module.functions[name].hash)[:12]}.jsonl"
    known: dict[str, int] = dict(map(json.loads, memo.read_text().splitlines())) if memo.exists() else {}

    def size(point: Point) -> int:
        pipeline = unit.tools.pipeline.sequence([passes.NAMES[number] for number in point])
        key = files.digest(pipeline)[:16]
        if key not in known:
            known[key] = compiler.size(ir, f"require<globals-aa>,{pipeline}")
            with memo.open("a") as stream:
                print(json.dumps([key, known[key]]), file=stream)
        return known[key]

    space = Sequences(len(passes.NAMES), tuple(map(passes.NAMES.index, passes.DEFAULT)), passes.MAX_LENGTH)

    @functools.cache
    def evaluate(point: Point) -> Costs:
        return (size(point) / size(space.default),)

    return Case(name, space, (), evaluate)
