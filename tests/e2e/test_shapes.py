"""The shapes of real code are jammed and tiled, the new loops really run, and every result stays."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from ccwrap.core import channel, toolchain
from ccwrap.core.plan import FunctionPlan, Jam, Plan, Tiling
from ccwrap.driver.trials import apply
from ccwrap.driver.unit import Unit
from ccwrap.program.module import Module
from ccwrap.speed.orders import Live
from tests.support.planned import ANY_WORK
from tests.support.project import Project

SHAPES = Path(__file__).parent / "shapes"
_CASE = re.compile(r"^(?:// )?(?:JAM\((\w+), (\d), (\d+), (\w+)\)|TILE\((\w+)\))", re.M)
# The header of a loop that a jam or Polly has made, up to its branch.
_NEW_HEADER = re.compile(r"((?:lanes|jam|polly\.)[\w.]*:.*(?:\n  (?!br |switch ).*)*)")


class Cases:
    def __init__(self, project, source, *flags, only=None):
        self.project, self.source = project, SHAPES / source
        self.unit = Unit(toolchain.find(project.clang, False, ""), self.source, ["-fPIC", "-w", *ANY_WORK, *flags])
        self.names, plans = [], {}
        for jammed, height, factor, kind, tiled in _CASE.findall(self.source.read_text()):
            name = jammed or tiled
            if only and name not in only:
                continue
            self.names.append(name)
            function = self.unit.module.functions.get(f"{name}_loops") or self.unit.module.functions[name]
            loops = [loop.number for loop in function.flow.loops if jammed and loop.height == int(height)]
            jams = {number: Jam(int(factor), kind == "vector") for number in loops}
            plans[function.name] = FunctionPlan(jams=jams) if jammed else FunctionPlan(Tiling((4,)))
        self.plan = Plan(plans)

    def apply(self):
        return apply(self.unit.tools, self.unit.module, self.plan)

    def run(self, content):
        calls = "".join(f'KERNEL({name}); driver("{name}", {name});' for name in self.names)
        self.project.write("main.c", f'#include "view.h"\nint main(void) {{ {calls} }}')
        self.project.write("kernels.o", content)
        if not (self.project.folder / "main.o").exists():
            self.project.ok(self.project.clang, "-O1", f"-I{SHAPES}", "-c", "main.c", SHAPES / "driver.c")
        self.project.ok(self.project.clang, "--driver-mode=g++", "main.o", "driver.o", "kernels.o", "-o", "program")
        done = self.project.run("./program")
        assert done.returncode == 0
        return done.stdout.splitlines(), done.stderr.decode().split()

    def noting_lanes(self):
        """An object whose new loops say that they run. Their blocks keep their names."""
        tools, module, orders = self.unit.tools, self.unit.module, []

        def note(order):
            orders.append(order)
            return b'{"declined": {}, "remarks": []}'

        (workshop := Live(module, note)).hold(self.plan.functions)
        workshop.apply(Plan({n: replace(each, passes=("sccp",)) for n, each in self.plan.functions.items()}))
        tools.job.options.remove("-discard-value-names")
        (*_, printed), _ = tools.compile(module.bitcode, [*orders, channel.TEXT], resumes=True, makes_code=False)
        text = printed.decode() + "\ndeclare void @note_lanes()\n"
        for function in Module(text).functions.values():
            blocks = list(function.flow.blocks)
            for loop in (loop for loop in function.flow.loops if _NEW_HEADER.match(blocks[loop.header])):
                blocks[loop.header] = _NEW_HEADER.sub(r"\1\n  call void @note_lanes()", blocks[loop.header], count=1)
            text = text.replace(function.text, "\n\n".join(blocks))
        self.project.write("noted.ll", text)
        return self.project.plain("-O0", "-fPIC", "-w", "noted.ll")


@pytest.mark.parametrize(
    ("major", "source", "level"),
    [(19, "kernels.c", "-O2"), (22, "kernels.c", "-O3"), (19, "classes.cpp", "-O3"), (22, "classes.cpp", "-O2")],
)
def test_each_shape_runs_in_its_new_form_with_the_same_results(tmp_path, major, source, level):
    cases = Cases(Project(tmp_path, major), source, level)
    applied = cases.apply()
    assert [applied.declined[name] for name in cases.plan.functions.keys() - applied.plan.functions.keys()] == []
    assert cases.run(applied.object)[0] == cases.run(cases.unit.plain)[0]
    assert set(cases.names) - set(cases.run(cases.noting_lanes())[1]) == set()


def test_debug_information_is_valid_and_changes_no_code(each_clang):
    only = {"skipping_rows", "forward_substitution", "reloaded_fields", "window", "distances", "wavefront"}
    only |= {"complex_product", "tiled_rows"}
    plain, debug = (
        Cases(each_clang, "kernels.c", "-O2", "-ffunction-sections", *flags, only=only).apply().object
        for flags in ([], ["-g"])
    )
    assert each_clang.code(debug) == each_clang.code(plain)
    each_clang.ok(f"llvm-dwarfdump-{each_clang.major}", "--verify", each_clang.write("debug.o", debug))


def test_refusals_give_their_reason(each_clang):
    cases = Cases(each_clang, "refused.cpp", "-O2")
    applied = cases.apply()
    assert not applied.object
    for name, reason in re.findall(r'^JAM\((\w+).* // "(.*)"', cases.source.read_text(), re.M):
        assert reason in applied.declined[name][0], name
