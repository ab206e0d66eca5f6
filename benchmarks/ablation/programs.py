"""Ways of choosing plans, by their estimated speed-up of the labelled programs. No learner sees a program that it is
scored on."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ccwrap.core.plan import REWRITES
from ccwrap.speed import wide_model, widening
from ccwrap.train.loops.training import folds_of
from ccwrap.train.programs import choices, labels, scoring
from ccwrap.train.programs.labels import CONTROL, PLAIN, Function, Label
from ccwrap.train.real.packages import PACKAGES
from ccwrap.train.wide import labels as wide_labels
from ccwrap.train.wide import training
from tests.support import printing

_WORDS = ("in vectors", "jam", "unroll", "width", "conditions", *REWRITES)
_LEAST = 0.03  # of predicted gain
_PROGRAM_WEIGHT = 120  # a generated function has 1; the best of 40, 120 and 400 on the new programs
Fit = Callable[[Sequence[Label]], scoring.Policy]


def _features(function: Function, choice: str) -> list[float]:
    """LLVM's costs of clang's code and of its copy, the loop model's forecast, and what the plan holds."""
    trial, plain = function.trials[choice], function.trials[PLAIN].costs
    costs = wide_model.inputs([(plain, trial.costs or function.trials[choices.COPY].costs or plain)])["costs"][0]
    sizes = [math.log(1 + each) for each in (widening.time_of(plain), plain.get("size", 0))]
    facts = [*sizes, function.depth, math.log(trial.forecast), math.log(costs[1].sum())]
    return [*np.sqrt(costs).flatten(), *facts, *(word in trial.plan for word in _WORDS)]


def _learner(make: Callable[[], Any], weights: str) -> Fit:
    def fit(seen: Sequence[Label]) -> scoring.Policy:
        rows = []
        for label, function in ((one, each) for one in seen for each in one.functions):
            samples = scoring.samples(function)
            distinct = {scoring.essence(trial.plan): choice for choice, trial in function.trials.items() if trial.plan}
            share = min(samples[PLAIN] / scoring.whole(label), 0.2)
            rows += [(_features(function, c), math.log(samples[PLAIN] / samples[c]), share) for c in distinct.values()]
        features, gains, shares = zip(*rows, strict=True)
        model = make().fit(features, gains, **{weights: np.array(shares) / np.mean(shares)})

        def choose(_: Label, function: Function) -> str:
            offered = [choice for choice, trial in function.trials.items() if trial.plan]
            predicted = model.predict([_features(function, choice) for choice in offered]) if offered else []
            return str(max([(_LEAST, PLAIN), *zip(predicted, offered, strict=True)])[1])

        return choose

    return fit


def _planner(found: Sequence[Label], weight: float) -> scoring.Policy:
    every = training.examples_of(wide_labels.PATH, found, weight)
    return training.policy_of(every, training.held_out(every, training.EPOCHS)[2])


def _always(choice: str) -> scoring.Policy:
    return lambda _label, _function: choice


def _best_fixed(seen: Sequence[Label]) -> scoring.Policy:
    return max(map(_always, choices.FIXED), key=lambda policy: scoring.score(seen, policy)["speedup"])


def _by_folds(found: Sequence[Label], fit: Fit) -> scoring.Policy:
    picks: dict[tuple[str, str], str] = {}
    for families in folds_of({f"debian/{label.package}" for label in found}):
        unseen = [label for label in found if f"debian/{label.package}" in families]
        policy = fit([label for label in found if label not in unseen])
        picks |= {(label.package, each.name): policy(label, each) for label in unseen for each in label.functions}
    return lambda label, function: picks[label.package, function.name]


def _hindsight(_: Label, function: Function) -> str:
    samples = scoring.samples(function)
    return min((choice for choice in samples if choice != CONTROL), key=samples.__getitem__)


def main() -> None:
    found = labels.read(labels.PATH)
    fresh = [label for label in found if label.package not in PACKAGES]
    network = make_pipeline(
        StandardScaler(), MLPRegressor(hidden_layer_sizes=(32,), alpha=3, max_iter=500, random_state=0)
    )
    policies = {
        "The planner (the default)": _planner(found, 0),
        "The same, with its wide network trained on these labels too": _planner(found, _PROGRAM_WEIGHT),
        "The planner with no margin for risk": _always(choices.EAGER),
        "One network over all choices": _by_folds(found, _learner(lambda: network, "mlpregressor__sample_weight")),
        "Boosted trees over all choices": _by_folds(
            found, _learner(lambda: HistGradientBoostingRegressor(max_depth=3, random_state=0), "sample_weight")
        ),
        "Best fixed choice": _by_folds(found, _best_fixed),
        "A copy of each function": _always(choices.COPY),
        "Best in hindsight, which noise inflates": _hindsight,
    }
    printing.head("Way of choosing", f"All {len(found)}", f"The {len(fresh)} new ones", "Worst", "Hot code")
    for title, policy in policies.items():
        speedup, worst, code = scoring.score(found, policy).values()
        printing.row(
            title, *(f"{each:.3f}x" for each in (speedup, scoring.score(fresh, policy)["speedup"], worst, code))
        )


if __name__ == "__main__":
    main()
