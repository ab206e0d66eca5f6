"""One source under plans, without the driver's cost for each of them."""

from ccwrap.core import toolchain
from ccwrap.core.plan import FunctionPlan, Plan
from ccwrap.driver.trials import apply
from ccwrap.driver.unit import Unit
from ccwrap.speed import legality

# Planned code then runs even where clang's own loops would be faster, and in any floating-point mode.
ANY_WORK = ("-Xclang", "-default-function-attr", "-Xclang", "ccwrap.any-work")
_NO_GATE = (*ANY_WORK[:-1], "ccwrap.no-gate")  # so that the guards of single loops are reached


class Source:
    def __init__(self, project, text, *flags, name="case.c"):
        self.project = project
        self.flags = ["-O2", "-w", "-ffunction-sections", "-fdata-sections", *ANY_WORK, *_NO_GATE, *flags]
        self.unit = Unit(toolchain.find(project.clang, False, ""), project.write(name, text), self.flags)
        self.plain = self.unit.plain

    def build(self, **plans):
        """Each plan is in a lock file's terms. Sets `object`, `done` and `reasons`."""
        admitted, self.reasons = {}, {}
        for name, data in plans.items():
            function = self.unit.module.functions[name]
            admitted[name], self.reasons[name] = legality.admitted(function, FunctionPlan.from_data(data))
        applied = apply(self.unit.tools, self.unit.module, Plan({n: plan for n, plan in admitted.items() if plan}))
        self.reasons = {n: "; ".join(found + applied.declined.get(n, [])) for n, found in self.reasons.items()}
        self.done = {name: plan.to_data() for name, plan in applied.plan.functions.items()}
        self.object = applied.object or self.plain
        return self

    def build_all(self, **plans):
        self.build(**plans)
        assert not any(self.reasons.values()) and self.done.keys() == plans.keys(), self.reasons
        return self

    def assert_refused(self, plan, reasons):
        """Each function in `reasons` is refused the plan, in those words."""
        self.build(**dict.fromkeys(reasons, plan))
        assert {name: self.reasons[name] for name in reasons if reasons[name] not in self.reasons[name]} == {}
        assert self.object == self.plain

    @property
    def code(self):
        return self.project.code(self.object)

    def inspect(self, tool, *options):
        return self.project.ok(f"llvm-{tool}-{self.project.major}", *options, self.project.write("seen.o", self.object))

    def output(self, *link, plain=False):
        built = self.project.write("case.o", self.plain if plain else self.object)
        self.project.ok(self.project.clang, *self.flags, built, *link, "-lm", "-o", "program")
        return self.project.ok("./program")

    def assert_same_output(self, *link):
        """Leaves the planned build as ./program."""
        assert self.done, f"no plan was carried out: {self.reasons}"
        expected = self.output(*link, plain=True)
        assert expected and self.output(*link) == expected
        return expected


def assert_debug_information_is_harmless(project, text, **plans):
    with_debug = Source(project, text, "-g").build_all(**plans)
    with_debug.inspect("dwarfdump", "--verify")
    assert with_debug.code == Source(project, text).build_all(**plans).code
    return with_debug
