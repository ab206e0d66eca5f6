"""Whether a clang that is newer than any known one carries out each kind of plan, with the same results."""

from __future__ import annotations

from pathlib import Path

from ccwrap.core import files, installation, processes
from ccwrap.core.config import Settings
from ccwrap.core.plan import FunctionPlan, Hint, Jam, Plan, Tiling
from ccwrap.core.toolchain import Toolchain
from ccwrap.driver.context import Context
from ccwrap.driver.planner import Planner
from ccwrap.driver.unit import Unit
from ccwrap.speed import resumed

_SOURCE = Path(installation.TOOLCHAIN, "self_test.c")
_FORCED = (
    {"product": FunctionPlan(jams={1: Jam(8, True)}), "records": FunctionPlan(counts="records")},
    {"product": FunctionPlan(jams={0: Jam(4)}), "masked": FunctionPlan(loops={0: Hint(unroll=4)})},
    {"guarded": FunctionPlan(jams={0: Jam(4, True)}), "masked": FunctionPlan(conditions="select", align=64)},
)


def _printed(toolchain: Toolchain, content: bytes) -> bytes:
    with files.Scratch() as scratch:
        files.write(scratch / "test.o", content)
        processes.check([toolchain.clang, scratch / "test.o", "-lm", "-o", scratch / "test"], 120)
        return processes.check([scratch / "test"], 60)


def _try(toolchain: Toolchain, settings: Settings) -> str:
    unit = Unit(toolchain, _SOURCE, ["-O2", "-fPIC"])
    request = Context(settings, toolchain, False, []).request(str(_SOURCE), False)
    request.lock, request.excluded = "", []
    decided = Planner("", installation.MODELS).decide(request, resumed.Resumed(unit.tools, unit.module))
    tiled = [{"product": FunctionPlan(Tiling((8,), 4), nests=(0,))}] * toolchain.has_polly
    expected = _printed(toolchain, unit.plain)
    for plans in {name: each.plan for name, each in decided.items() if each.plan}, *_FORCED, *tiled:
        applied = resumed.attempt(unit.tools, unit.module, Plan(plans))
        if not applied.object:
            return "it carries out no plan"
        if _printed(toolchain, applied.object) != expected:
            return "a plan changes a result"
    return ""


def failure(toolchain: Toolchain, settings: Settings) -> str:
    """Empty if it passes."""
    try:
        return _try(toolchain, settings)
    except Exception as error:  # an unknown LLVM can fail in any way
        return str(error).partition("\n")[0] or repr(error)
