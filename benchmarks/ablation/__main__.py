"""Train every learner without the first fold's families, score it on them, and print a Markdown table."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from benchmarks.ablation import networks, tabular
from ccwrap.core import installation
from ccwrap.measure.estimate import Estimate
from ccwrap.predict import card
from ccwrap.speed.model import Model
from ccwrap.train.loops import dataset, scoring, training
from ccwrap.train.loops.dataset import Example
from ccwrap.train.loops.network import Design
from ccwrap.train.loops.scoring import Picks, Setting

_THRESHOLDS = (0, 0.02, 0.04, 0.08, 0.14, 0.2, 0.3, 0.45, 0.6, 0.8)


def _crossed(unseen: Sequence[Example], picks: Mapping[Setting, Picks]) -> Picks:
    """Each half of the families gets the setting that the other half calibrates."""
    families = sorted({example.label.family for example in unseen})
    halves = [families.index(example.label.family) % 2 for example in unseen]
    settings = [
        scoring.calibrate(
            {key: [b for b, its in zip(each, halves, strict=True) if its != half] for key, each in picks.items()}
        )
        for half in (0, 1)
    ]
    return [picks[settings[half]][index] for index, half in enumerate(halves)]


def _learners(
    examples: list[Example], fold: list[str], models: str, epochs: int
) -> tuple[list[Example], dict[str, Callable[[], Picks]]]:
    seen = [example for example in examples if example.label.family not in fold]
    unseen = [example for example in training.scored(examples) if example.label.family in fold]
    known = Model(models, card.NAME_WITH_AST).vocabularies

    def by_policy(predicted: networks.Predicted) -> Picks:
        return _crossed(unseen, scoring.by_policy(predicted))

    def network(design: Design, change: Callable[[Example], Example] = lambda example: example) -> Picks:
        return by_policy(networks.trained(design, [*map(change, seen)], [*map(change, unseen)], known, epochs))

    def by_values(values: tabular.Values) -> Picks:
        pairs = list(zip(unseen, values, strict=True))
        return _crossed(unseen, {least: [scoring.best(*pair, least) for pair in pairs] for least in _THRESHOLDS})

    def fixed() -> Picks:
        name, picks = tabular.fixed(seen, unseen)
        print(f"The best fixed plan is {name}.")
        return picks

    return unseen, {
        "IR alone": lambda: by_policy(networks.shipped(models, card.NAME, unseen)),
        "IR and AST": lambda: by_policy(networks.shipped(models, card.NAME_WITH_AST, unseen)),
        "AST alone": lambda: network(Design(("ast",))),
        "Plain AST": lambda: network(Design(("ast",)), networks.with_plain_ast),
        "GCN": lambda: network(Design(layers=("convolution",) * 3)),
        "Single-task heads": lambda: by_policy(networks.single_task(seen, unseen, known, epochs)),
        "PCA and kNN": lambda: by_values(tabular.neighbours(seen, unseen)),
        "PCA and softmax": lambda: by_values(tabular.softmax(seen, unseen)),
        "Boosted trees": lambda: by_values(tabular.trees(seen, unseen)),
        "Best fixed plan": fixed,
        "Best plan per nest": lambda: list(map(scoring.hindsight, unseen)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default=installation.MODELS, help="the folder of the shipped models and labels")
    parser.add_argument("--work", type=Path, default=Path("build/train"))
    parser.add_argument("--rows", nargs="+", metavar="NAME", help="only these")
    options = parser.parse_args()
    labels = Path(options.models, "labels", "loops.jsonl")
    examples, folds = training.split(dataset.load(labels, options.work, ("ir", "ast")))
    unseen, learners = _learners(examples, folds[0], options.models, card.read(options.models).record["epochs"])
    real = sum(example.is_real for example in unseen)
    print(f"Held out: {len(unseen) - real} generated and {real} real functions, of {', '.join(folds[0])}.\n")
    print(f"| Learner | Generated | Worst | Real | Worst | Small sizes | Below {scoring.SLOW} |\n|{'---|' * 7}")
    for name in options.rows or learners:
        picks, cells = learners[name](), []
        for is_real in False, True:
            ratios = [scoring.speedup(b) for each, b in zip(unseen, picks, strict=True) if each.is_real == is_real]
            estimate = Estimate.of(ratios)
            cells += [f"{estimate.speedup:.2f} ({estimate.low:.2f} to {estimate.high:.2f})", f"{min(ratios):.2f}"]
        overall = scoring.score(picks)
        print(f"| {name} | {' | '.join(cells)} | {overall.small_speedup:.2f} | {overall.slow:.1%} |", flush=True)


if __name__ == "__main__":
    main()
