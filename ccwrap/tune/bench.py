"""Carry out trials on this machine: build the candidate, pair its runs with its baseline's, check each."""

from __future__ import annotations

import math
import random
import statistics
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from ccwrap.core.errors import Fallback, UserError
from ccwrap.measure.outputs import STDOUT
from ccwrap.tune import trial, twin
from ccwrap.tune.runs import Runner
from ccwrap.tune.trial import Order, Trial
from ccwrap.tune.variants import Variant, Variants

_LAYOUTS = 8  # that a search rotates through, so that it cannot chase one layout's luck
_MAX_EVIDENCE = 1 << 20


class _Rejected(Exception):
    def __init__(self, verdict: str, detail: str, evidence: dict[str, bytes]) -> None:
        self.verdict, self.detail, self.evidence = verdict, detail, evidence


class Bench:
    def __init__(self, variants: Variants, runner: Runner, second: Runner | None) -> None:
        self.variants, self.runner, self.second = variants, runner, second
        self.for_size = runner.workload.objective == "size"
        self._draw = random.Random()
        self._size = cache(variants.size)
        self._baselines: dict[int | None, tuple[str, dict[str, Path]]] = {}
        self.link_seconds = 0.0
        self.noise = 0.0  # the standard deviation of one pair's log ratio, for identical code
        try:
            variants.make({})
        except Fallback as error:
            raise UserError(f"the build as it is now cannot be redone: {error}") from None
        runners = [each for each in (runner, second) if each]
        self.twins = twin.for_each(runners, variants.build.tree, lambda: self._baseline(variants.make({}), 0))
        control = self.measure(Order("noise", {}, pairs=max(3, min(8, int(3 / runner.seconds))), is_control=True))
        if control.verdict != trial.PASSED:
            advice = "remove ccwrap.lock's entry or state a tolerance" if runner.workload.lock.exists() else "report it"
            raise UserError(f"relinked with today's plans, the baseline is not right: {control.detail}; {advice}")
        if not self.for_size and set(control.ratios) != {1}:  # a meter may be exact, or too coarse to vary
            self.noise = max(0.006, 1.25 * statistics.fmean(abs(math.log(ratio)) for ratio in control.ratios))

    def _runner(self, order: Order) -> Runner:
        return self.second if order.second_input and self.second else self.runner

    def measure(self, order: Order) -> Trial:
        start = time.monotonic()
        result = Trial(trial.UNBUILT, applied=trial.to_data(order.candidate))
        try:
            candidate, baseline = self.variants.make(order.candidate), self.variants.make(order.baseline)
            applied = trial.to_data({number: candidate.applied[number] for number in order.candidate})
            result = Trial(trial.PASSED, candidate.identity, applied, identical=candidate.identity == baseline.identity)
            if not self.for_size:
                result = replace(result, size=sum(map(self._size, candidate.objects.values())))
            if candidate.identity in order.known:
                result = replace(result, verdict=trial.REPEAT)
            elif self.for_size:
                result = self._sized(result, order, candidate, baseline)
            elif order.is_control or not result.identical:
                result = replace(result, ratios=self._race(order, candidate, baseline))
        except _Rejected as rejected:
            result = replace(result, verdict=rejected.verdict, detail=rejected.detail, evidence=rejected.evidence)
        except (UserError, OSError):
            raise
        except Exception as error:  # whatever an ordinary build would fall back on, and a failed link
            result = replace(result, verdict=trial.UNBUILT, detail=f"{type(error).__name__}: {error}")
        return replace(result, seconds=round(time.monotonic() - start, 3))

    def _baseline(self, variant: Variant, layout: int | None) -> dict[str, Path]:
        if self._baselines.get(layout, ("", {}))[0] != variant.identity:
            self._baselines[layout] = variant.identity, self.variants.link(variant, layout, f"baseline-{layout}")
        return self._baselines[layout][1]

    def _run(self, order: Order, binaries: twin.Binaries, is_candidate: bool) -> float:
        runner = self._runner(order)
        runner.install(binaries)
        run = runner.run()
        if run.execution.status is None and not is_candidate:  # a busy machine; only a candidate can hang
            run = runner.run(patience=10)
        if not (fault := runner.fault(run)):
            return runner.cost(run)
        if not is_candidate and not order.baseline:
            raise UserError(f"the baseline is not repeatable: {fault[1]}")
        evidence = {"errors": run.execution.stderr}
        for kind, outputs in ("expected", runner.expected), ("actual", run.outputs):
            for name, content in outputs.items():
                name = "output" if name == STDOUT else name.replace("/", "_")
                evidence[f"{kind}-{name}"] = (content or b"")[:_MAX_EVIDENCE]
        raise _Rejected(*fault, evidence)

    def _sized(self, result: Trial, order: Order, candidate: Variant, baseline: Variant) -> Trial:
        sides = self._baseline(baseline, None), self.variants.link(candidate, None, "candidate")
        self._run(order, sides[1], True)
        before, after = (sum(map(self.variants.size, side.values())) for side in sides)
        return replace(result, ratios=[before / after], size=after)

    def _race(self, order: Order, candidate: Variant, baseline: Variant) -> list[float]:
        ratios: list[float] = []
        runner, alone = self._runner(order), partial(self._run, order)
        shared = None if order.alone else self.twins.get(runner)
        first, linked_at = self._draw.randrange(_LAYOUTS), -math.inf
        for pair in range(order.pairs):
            # A slow link would eat the search's budget, so then several pairs share a layout.
            if order.decisive or time.monotonic() - linked_at > self.link_seconds:
                start = time.monotonic()
                if order.decisive:
                    ours, theirs = twin.shuffled([candidate, baseline], self.variants.link, self._draw)
                else:
                    ours = self.variants.link(candidate, (first + pair) % _LAYOUTS, "candidate")
                    self.link_seconds = time.monotonic() - start
                    theirs = self._baseline(baseline, (first + pair) % _LAYOUTS)
                linked_at = time.monotonic()
            found = twin.ratio(runner, shared, (ours, theirs), bool((first + pair) % 2), alone, order.decisive)
            ratios.append(round(found, 5))
            if statistics.median(ratios) * math.exp(1.2 * trial.standard_error(ratios, self.noise)) < order.bar:
                break
        return ratios
