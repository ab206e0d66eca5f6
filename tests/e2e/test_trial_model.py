"""The model that spends the trials for size, and its way from labels to its file."""

import json
from pathlib import Path

import pytest

from ccwrap.core import installation, steps
from ccwrap.core.errors import Fallback
from ccwrap.core.targets import SIZE_FAMILIES
from ccwrap.predict import trials
from ccwrap.train import journal
from ccwrap.train.trials import labels, scoring, training

LABELS = Path(installation.LABELS)


def test_trials_go_where_they_add_most():
    flat, twins, opposed = [[0, 0]] * 3, [[8, 0], [8, 0], [0, 1]], [[6, 0], [5, 0], [0, 5]]
    assert trials.allotment([flat, twins, opposed], [10, 10, 10], 30) == [[], [0], [0, 2]]
    assert trials.allotment([flat, twins, opposed], [10, 10, 10], 1000) == [[], [0, 2], [0, 2]]
    assert trials.allotment([twins, opposed], [100, 10], 105) == [[], [0, 2]]


@pytest.mark.parametrize("family", SIZE_FAMILIES)
def test_the_shipped_scores_are_those_of_the_model_on_the_labels(family):
    model, (header, rows) = trials.Model(installation.MODELS), labels.read(labels.path(LABELS, family))
    assert [" ".join(recipe) for recipe in model.portfolio(family)] == header["portfolio"]
    assert {name for recipe in model.portfolio(family) for name in recipe} <= set(
        steps.names(family, steps.TRIAL_STEPS)
    )
    seen, unseen = ([row for row in rows if (row["subject"][0] in training.HELD_OUT) == side] for side in (False, True))
    assert scoring.scores(model, family, seen, unseen) == pytest.approx(model.data["held_out"][family], abs=0.02)


def test_training_finds_the_recipe_that_suits_each_function(tmp_path):
    header, rows = labels.read(labels.path(LABELS, "arm"))
    functions = [facts for row in rows for facts, _ in row["functions"] if facts[0] > 40][:300]
    has_loop = [[facts, [-12 * (n == 5 * (facts[3] > 0)) for n in range(8)]] for facts in functions]
    for family in SIZE_FAMILIES:
        journal.start(path := labels.path(tmp_path, family), labels.VERSION, header)
        for package in "cjson", training.HELD_OUT[0]:
            journal.append(path, {"subject": [package], "bytes": 12 * len(functions), "functions": has_loop})
    scores = training.train(tmp_path, tmp_path, 25)["held_out"]["arm"]
    assert scores["model 1"] > 90 > 70 > scores["fixed 1"]


def test_a_damaged_model_is_named(tmp_path):
    (tmp_path / trials.NAME).write_text(json.dumps({"version": 99}))
    with pytest.raises(Fallback, match="its version is 99"):
        trials.Model(str(tmp_path))
