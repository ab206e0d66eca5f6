"""Graph networks with a part changed or left out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ccwrap.predict.arrays import Vocabulary
from ccwrap.program import syntax
from ccwrap.speed.choices import OPTIONS
from ccwrap.speed.forecast import Forecast
from ccwrap.speed.model import Model
from ccwrap.train import fitting
from ccwrap.train.ensemble import Ensemble
from ccwrap.train.loops import training
from ccwrap.train.loops.dataset import Example
from ccwrap.train.loops.network import DECISIONS, Design

Predicted = list[tuple[Example, Forecast]]


def shipped(folder: str, name: str, unseen: Sequence[Example]) -> Predicted:
    """By the member that was trained without the first fold."""
    model = Model(folder, name)
    ensemble = Ensemble.from_onnx(Path(folder, f"{name}.onnx").read_bytes(), model.card.vocabularies)
    return training.predictions([ensemble.members[0]], unseen, model.vocabularies)


def trained(
    design: Design, seen: Sequence[Example], unseen: Sequence[Example], known: Mapping[str, Vocabulary], epochs: int
) -> Predicted:
    vocabularies = {name: known[name] for name in design.graphs}
    return training.predictions([fitting.fit(seen, epochs, 0, design, vocabularies)], unseen, vocabularies)


def with_plain_ast(example: Example) -> Example:
    tree = example.views.graphs["ast"]
    children = tree.edges[tree.edges[:, 2] % len(syntax.RELATIONS) == syntax.RELATIONS.index("child")]
    return replace(example, views=replace(example.views, graphs={"ast": replace(tree, edges=children)}))


def single_task(
    seen: Sequence[Example], unseen: Sequence[Example], known: Mapping[str, Vocabulary], epochs: int
) -> Predicted:
    """A network per decision, which sees only that decision's trials. Each answers for its own options."""
    answers, owner = [], np.zeros(len(OPTIONS), int)
    for number, options in enumerate(DECISIONS.values()):
        names = set(map(str, options))
        owner[[OPTIONS.index(option) for option in options]] = number
        labels = ((each, [trial for trial in each.label.trials if trial.choice in names]) for each in seen)
        own = [replace(each, label=replace(each.label, trials=trials)) for each, trials in labels]
        answers.append(trained(Design(), [each for each in own if each.builds], unseen, known, epochs))

    def merged(parts: Sequence[Forecast]) -> Forecast:
        fields = {
            key: np.stack([getattr(parts[number], key)[:, option] for option, number in enumerate(owner)], 1)
            for key in ("gain", "spread", "chance", "code")
        }
        return replace(parts[0], **fields)  # type: ignore[arg-type]

    return [(example, merged([each[index][1] for each in answers])) for index, example in enumerate(unseen)]
