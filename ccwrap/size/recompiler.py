"""Compile a file again from its front end's IR, with clang's own pipeline steered by a plan for size."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from ccwrap.core import channel, files, installation, steps
from ccwrap.core.errors import Fallback
from ccwrap.core.plan import SizePlan
from ccwrap.core.steps import Recipe
from ccwrap.program.module import Module, decode, encode, operations
from ccwrap.program.tools import Tools
from ccwrap.size import choices, finishing, standalone
from ccwrap.size.bench import Bench
from ccwrap.size.objects import Object
from ccwrap.size.pinning import Pins, spread
from ccwrap.size.reliance import Reliance

Finish = Callable[[Bench], object]
_TRIALS = 4  # candidates, for the step of that name, whatever the settings are
_FRAME_LIMIT = ("-Wno-everything", "-Werror=frame-larger-than")


class Candidate(Object):
    """With its IR after inlining."""

    def __init__(self, content: bytes, inlined: bytes) -> None:
        super().__init__(content)
        self.inlined = inlined

    @cached_property
    def module(self) -> Module:
        return Module(decode(self.inlined))


class Recompiler:
    """`front` is the IR from the front end, and `inlined` and `plain` are what clang alone made of it."""

    def __init__(self, tools: Tools, front: Module, inlined: Module, plain: Object) -> None:
        self.tools, self.front, self.inlined, self.plain = tools, front, inlined, plain
        self.family = front.target.size_family
        self.level = tools.job.level
        self.pins = Pins(front)
        # The functions that are planned and measured. One that is inlined everywhere follows a caller.
        self.units = [name for name in inlined.functions if name in plain.functions and name in front.functions]

    @cached_property
    def _owners(self) -> dict[str, str]:
        """The nearest unit that uses each name."""
        return spread({name: name for name in self.units}, self.pins.uses)

    @cached_property
    def twins(self) -> dict[str, str]:
        """For each unit that may merge with others, the first of them. They merge only under one recipe."""
        by_size, found = defaultdict(list), dict[str, str]()
        for name in self.units:
            by_size[self.plain.parts[name][0], self.inlined.functions[name].size].append(name)
        for names in (names for names in by_size.values() if len(names) > 1):
            shapes = {name: operations(self.inlined.functions[name].text) for name in names}
            firsts, counts = {shape: name for name, shape in reversed(shapes.items())}, Counter(shapes.values())
            found |= {name: firsts[shape] for name, shape in shapes.items() if counts[shape] > 1}
        return found

    @cached_property
    def _choosing(self) -> set[str]:
        return {name for name, function in self.inlined.functions.items() if choices.has_one(function)}

    def _chooses(self, name: str) -> bool:
        return self._owners.get(name, name) in self._choosing

    def _is_timely(self, name: str) -> bool:
        """Whether its speed still matters much."""
        function = self.inlined.functions.get(self._owners.get(name, name))
        return self.level == "s" and function is not None and function.has_counting_loop

    @cached_property
    def measured(self) -> dict[str, list[int]]:
        """For the model: each unit's bytes under clang, and the limits on its steps."""
        parts, pinned, fixed = self.plain.parts, self.pins.pinned, bool(self.pins.fixes_inlining)
        return {name: [*parts[name], name in pinned, self._is_timely(name), fixed] for name in self.units}

    def as_under_clang(self, file: Recipe) -> list[str]:
        """The units that should come out as in clang's own object when only the file has steps."""
        if self.level not in ("s", "z"):
            return []
        inlines = any(name.startswith("inline") for name in file)
        alone = (name for name in self.units if name not in self.twins)
        return [name for name in alone if not inlines or self.front.functions.keys().isdisjoint(self.pins.uses[name])]

    def permitted(self, name: str, recipe: Recipe) -> Recipe:
        if name in self.pins.frozen:
            return ()
        is_pinned, is_timely = name in self.pins.pinned, self._is_timely(name)
        return tuple(
            each
            for each in dict.fromkeys(recipe)
            if (step := steps.STEPS[each]).family in ("", self.family)
            and not (is_pinned and step.rewrites)
            and (step.gentle or not is_timely)
            and not (each in steps.BRANCHING and self._chooses(name))
        )

    def permitted_for_file(self, recipe: Recipe) -> Recipe:
        kept: dict[str, str] = {}
        for name in recipe:
            fixed = name.startswith("inline") and self.pins.fixes_inlining
            futile = name.startswith("outline") and (self.level == "s" or not self.front.target.can_outline)
            if not (fixed or futile):
                kept.setdefault(steps.FILE_STEPS.get(name, name).partition("=")[0], name)
        return tuple(sorted(kept.values()))

    def admitted(self, plan: SizePlan) -> SizePlan:
        functions = {name: self.permitted(name, plan.functions.get(name, ())) for name in self.units}
        return SizePlan({name: each for name, each in functions.items() if each}, self.permitted_for_file(plan.file))

    def _orders(self, plan: SizePlan) -> bytes:
        lines = [f"{name}\tkeep=" for name in sorted(self.plain.exported)]
        for name in self.front.functions:
            recipe = self.permitted(name, plan.functions.get(self._owners.get(name, ""), ()))
            orders = [order for each in recipe for order in steps.STEPS[each].orders]
            if self.level not in ("s", "z") and name not in self.pins.pinned and name not in self.pins.frozen:
                orders += ["add=optsize", "add=minsize"]
            if self.family == "x86" and self._chooses(name) and name not in self.pins.frozen:
                orders += steps.KEEP_MOVES
            orders += ["distinct="] * (name in self.pins.distinct)
            lines += ["\t".join([name, *orders])] if orders else []
        return encode("\n".join(line for line in lines if "\n" not in line))

    @cached_property
    def _may_start_outlining(self) -> bool:
        """On Arm an outlined function gets no unwind table, so nothing may need to unwind through it."""
        functions = self.inlined.functions.values()
        unwinds = any(not each.has("nounwind") or "uwtable" in each.attributes for each in functions)
        return self.front.target.outlines_without_unwinding and not (unwinds or self.pins.frozen)

    def _options(self, recipe: Recipe) -> list[str]:
        options = list(filter(None, map(steps.FILE_STEPS.get, recipe)))
        own = any(word.startswith("-enable-machine-outliner") for word in self.tools.job.options)
        if any(name.startswith("outline") for name in recipe) and not own and self._may_start_outlining:
            options.append("-enable-machine-outliner")
        options += ["-ccwrap-merge"] * ("merge" in recipe)
        return [word for option in options for word in ("-mllvm", option)]

    def _with_trials(self, options: Sequence[str], finish: Finish) -> Candidate:
        tools, quiet = self.tools, ["-w"] * (_FRAME_LIMIT[0] not in options)
        with files.Scratch() as scratch:
            files.write(scratch / "ir", encode(self.front.text))
            argv = [*tools.job.for_ir(), *options, *quiet, "-o", scratch / "object", "-x", "ir", scratch / "ir"]
            with standalone.held(argv, tools.plugin.path(), tools.timeout) as bench:
                finish(bench)
            return Candidate(self.plain.content if bench.is_spoilt else files.read(scratch / "object"), bench.inlined)

    def finish(self, bench: Bench, models: str = installation.MODELS, candidates: int = _TRIALS) -> None:
        finishing.finish(bench, models, self.tools.toolchain.major, candidates)

    def compile(self, plan: SizePlan, extra: Sequence[str] = (), finish: Finish | None = None) -> Object:
        """A candidate with a frame over the limit of -Wframe-larger-than gives way to clang's object.

        `finish` takes the place of the step `trials`.
        """
        finish = finish or (self.finish if steps.TRIALS in plan.file and self.family else None)
        options = [*self._options(self.permitted_for_file(plan.file)), *extra]
        with files.Scratch() as scratch:
            files.publish(scratch / "steps", self._orders(plan))
            options += ["-load", self.tools.plugin.path(), "-mllvm", f"-ccwrap-steps={scratch / 'steps'}"]
            options += _FRAME_LIMIT if '"warn-stack-size"' in self.front.text else ()
            try:
                if finish:
                    return self._with_trials(options, finish)
                (inlined,), content = self.tools.compile(encode(self.front.text), [channel.TEXT], options)
            except Fallback as failure:
                if "stack frame size" in failure.detail:
                    return self.plain
                raise
            return Candidate(content, inlined)

    @cached_property
    def _reliance(self) -> tuple[Reliance, Mapping[str, frozenset[str]]]:
        own = Reliance(self.inlined)
        return own, own.needs(self.plain.needed)

    def branching(self, made: Object) -> set[str]:
        """The functions that branch where clang's select."""
        return choices.lost(self.inlined, made.module) if isinstance(made, Candidate) else set()

    def can_stand_in(self, made: Object) -> bool:
        """It defines all that clang's object does, no part needs more, and it keeps its tail calls and its selects."""
        if not (made.exported >= self.plain.exported and made.needed <= self.plain.needed):
            return False
        if not isinstance(made, Candidate):
            return True
        (own, needs), other = self._reliance, Reliance(made.module)
        if self._is_divided:
            now = other.needs(made.needed)
            if any(not now[name] <= needs[name] for name in self.plain.exported & now.keys() & needs.keys()):
                return False
        return own.keeps_tail_calls(other) and not self.branching(made)

    @property
    def _is_divided(self) -> bool:
        """Whether a linker can drop a part of the object."""
        apart = "-ffunction-sections" in self.tools.job.options or ' section "' in self.front.text
        return apart or self.front.target.links_by_function

    def costs(self, made: Object) -> Mapping[str, float]:
        """Bytes by unit. A function that has appeared is charged to a caller, and one that is gone credited to all."""
        sizes, before = made.functions, self.plain.functions
        costs = {name: float(sizes.get(name, before[name])) for name in self.units}
        for name in sorted(sizes.keys() - before.keys()):
            if name in self._owners:
                costs[self._owners[name]] += sizes[name]
        for name in (name for name in self.units if name not in sizes):
            callers = sorted({self._owners[user] for user in self.pins.users[name] if user in self._owners})
            for caller in callers:
                costs[caller] -= before[name] / len(callers)
        return costs

    def shared_costs(self, made: Object) -> Mapping[str, float]:
        """As `costs`, but twins get their sum, since it is chance which of them keeps the body."""
        costs, sums = self.costs(made), Counter[str]()
        for name, first in self.twins.items():
            sums[first] += round(costs[name])
        return {name: sums[self.twins[name]] if name in self.twins else cost for name, cost in costs.items()}
