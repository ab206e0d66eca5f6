"""Compile and time every feasible plan of the programs' hot nests, and write nests.json."""

from __future__ import annotations

import argparse
import itertools
import json
from typing import NamedTuple

from benchmarks.loop_programs import FLAGS, PROGRAMS
from benchmarks.searches import nests
from benchmarks.searches.llvm import code_size
from ccwrap.core.errors import Fallback
from ccwrap.core.plan import FunctionPlan, Hint, Jam, Plan, Tiling
from ccwrap.driver.trials import apply
from ccwrap.driver.unit import Unit
from ccwrap.measure.timer import Timer
from ccwrap.speed import legality
from tests.support.sandbox import Sandbox, sandbox

PAIRS = 3
COMPILE_TIMEOUT = 5
Row = tuple[float, int]  # time relative to plain clang's, and bytes of code


class Nest(NamedTuple):
    """Loop numbers, as clang 19 leaves them after inlining."""

    function: str
    tiled: int
    jammed: int
    innermost: tuple[int, ...]

    def plan(self, setting: nests.Setting) -> FunctionPlan:
        if setting.tile:
            return FunctionPlan(Tiling((setting.tile,), setting.factor), nests=(self.tiled,))
        hint = Hint(unroll=setting.unroll, width=setting.width)
        return FunctionPlan(
            loops=dict.fromkeys(self.innermost, hint) if hint != Hint() else {},
            jams={self.jammed: Jam(setting.factor, setting.vector)} if setting.factor > 1 else {},
        )


NESTS = {
    "attention": Nest("attend", 11, 12, (13,)),
    "dense_layers": Nest("workload_run", 0, 1, (2,)),
    "gaussian_blur": Nest("workload_run", 3, 4, (5,)),
    "markov_forecast": Nest("workload_run", 0, 1, (2,)),
    "power_iteration": Nest("workload_run", 0, 3, (4,)),
    "standardize_columns": Nest("workload_run", 0, 0, (1, 2)),
    "viterbi_tagger": Nest("workload_run", 0, 1, (2,)),
}


def _record(box: Sandbox, timer: Timer, program: str) -> dict[str, Row | None]:
    nest, output = NESTS[program], box.folder / "plan.o"
    unit = Unit(box.toolchain, next(path for path in PROGRAMS if path.stem == program), FLAGS, COMPILE_TIMEOUT)
    output.write_bytes(unit.plain)
    baseline = timer.link([output])
    by_object = {unit.plain: (1.0, code_size(unit.plain))}

    def measure(plan: FunctionPlan) -> Row | None:
        if legality.plan_refusal(unit.module.functions[nest.function], plan):
            return None
        try:
            content = apply(unit.tools, unit.module, Plan({nest.function: plan})).object or unit.plain
        except Fallback:
            return None
        if content not in by_object:
            output.write_bytes(content)
            speedup = timer.time(baseline, timer.link([output]), pairs=PAIRS).speedup
            by_object[content] = round(1 / speedup, 3), code_size(content)
        return by_object[content]

    every = map(nests.Setting._make, itertools.product(*nests.AXES))
    plans = {setting.key: nest.plan(setting) for setting in every if not setting.violation}
    return {key: measure(plan) for key, plan in plans.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", nargs="+", choices=NESTS, default=NESTS)
    recorded = json.loads(nests.RECORDING.read_text()) if nests.RECORDING.exists() else {}
    with sandbox("clang-19") as box:
        timer = Timer(box.clang, box.folder)
        for program in parser.parse_args().programs:
            recorded[program] = _record(box, timer, program)
            lines = (f'"{name}":{json.dumps(recorded[name], separators=(",", ":"))}' for name in sorted(recorded))
            nests.RECORDING.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
