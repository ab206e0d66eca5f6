"""Where a function's search starts: the model's best guesses, and one probe of each kind of change."""

from __future__ import annotations

from ccwrap.core.plan import CONDITIONS, FunctionPlan, Hint, Jam, Tiling
from ccwrap.program import reader
from ccwrap.program.flow import Loop
from ccwrap.program.module import Function
from ccwrap.speed import choices, legality, padding, rewrites, screen
from ccwrap.speed.forecast import SIZE_WEIGHTS
from ccwrap.speed.model import Model
from ccwrap.tune.targets import Target

_MIN_WEIGHT = 0.06
_MOST_LOOPS = 6
_MOST_GUESSES = 3
_MEMORY_BOUND, _BRANCH_BOUND = 0.003, 0.005  # misses per instruction
_INNER_JAMS = (Jam(2), Jam(8, True))
CLONE = FunctionPlan(clone="avx2")
ALIGNMENT = FunctionPlan(align=64, align_loops=64)


class Guesses:
    def __init__(self, target: Target, function: Function) -> None:
        self.function = function
        loops = function.flow.loops
        own = target.loops or [1 / len(loops) for _ in loops]
        self.weights = {loop: sum(own[each.number] for each in loops if loop in each.nest) for loop in loops}
        least = _MIN_WEIGHT if target.loops else 0
        hot = sorted((loop for loop in loops if self.weights[loop] >= least), key=lambda loop: -self.weights[loop])
        self.inner = [loop for loop in hot if not loop.children][:_MOST_LOOPS]
        self.outer = sorted((loop for loop in hot if 1 < loop.height <= 4), key=lambda loop: loop.height)[:_MOST_LOOPS]
        instructions, cache_misses, branch_misses = target.counters
        self.is_memory_bound = cache_misses > _MEMORY_BOUND * instructions > 0
        self.is_branch_bound = branch_misses > _BRANCH_BOUND * instructions > 0

    def _tiled(self) -> tuple[int, ...]:
        fitting = [loop for loop in self.outer if not legality.nest_refusal(self.function, loop.number)]
        return tuple(sorted(loop.number for loop in fitting if loop.parent not in fitting))

    def of_model(self, model: Model, major: int) -> list[FunctionPlan]:
        """Its likeliest gains on the hot loops, also those that it would not risk unmeasured."""
        function = self.function
        if function.size > screen.MAX_FUNCTION_SIZE or legality.function_refusal(function):
            return []
        forecast = model.forecast(function, reader.read(function), major)
        hopes = (forecast.chance * (forecast.gain[:, :, 0] @ SIZE_WEIGHTS))[:, len(choices.WHOLE) :]
        ranked: list[tuple[float, Loop, choices.Choice]] = [
            (float(hopes[loop.number, index]) * self.weights[loop], loop, choice)
            for loop in (*self.outer, *self.inner)
            for index, choice in enumerate(choices.CHOICES)
            if choices.offered(function, loop, choice)
        ]
        ranked.sort(key=lambda row: -row[0])
        return [choices.plan_of({loop.number: choice}) for hope, loop, choice in ranked[:_MOST_GUESSES] if hope > 0]

    def probes(self, may_reassociate: bool) -> list[FunctionPlan]:
        """They also show what can be carried out at all. Counters, where there are any, set their order."""
        compute = [FunctionPlan(reassociate=True)] if may_reassociate and screen.may_sum(self.function) else []
        fitting = rewrites.fitting(self.function).whole_function()
        compute += [FunctionPlan(**{key: value}) for key, value in fitting.items()]
        compute += [FunctionPlan(counts="all", pack=True)] if self.outer else []
        compute += [CLONE, *(FunctionPlan(jams={loop.number: Jam(4)}) for loop in self.outer)]
        compute += [FunctionPlan(jams={loop.number: jam}) for loop in self.inner[:_MOST_GUESSES] for jam in _INNER_JAMS]
        memory = [FunctionPlan(Tiling((32,), 16), nests=self._tiled())] if self._tiled() else []
        memory += [FunctionPlan(pad=8)] if padding.may_apply(self.function) else []
        conditions = [FunctionPlan(conditions=how) for how in CONDITIONS]
        return [*(memory + compute if self.is_memory_bound else compute + memory), ALIGNMENT, *conditions]

    def for_size(self) -> list[FunctionPlan]:
        rolled = {loop.number: Hint(1, 1, 1) for loop in self.function.flow.loops if not loop.children}
        return [FunctionPlan(loops=rolled)] if rolled else []
