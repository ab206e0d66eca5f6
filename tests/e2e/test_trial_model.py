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


def test_a_function_gets_further_trials_only_while_they_promise_enough():
    model, asked = trials.Model(installation.MODELS), []
    # The yield rises with the third fact, and falls once a trial has changed nothing.
    by_findings = [[0, 0, 0, -9, 0, 0, *[0] * 8, -5 - recipe / 10] for recipe in range(8)]
    model.data["families"]["arm"] |= {"least": -4.35, "by_facts": [[0, 0, 1]] * 8, "by_findings": by_findings}

    def attempt(wanted):
        asked.append(wanted)
        return [2 * (at == 2) for at, _ in wanted]

    model.spend("arm", [[99, 30, 0], [99, 30, 9], [99, 30, 9]], 2, attempt)
    assert asked == [[(1, 0), (2, 0)], [(2, 1)], [(2, recipe) for recipe in range(2, 8)]]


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
    has_loop = [[facts, [-120 * (n == 5 * (facts[3] > 0)) for n in range(8)]] for facts in functions]
    for family in SIZE_FAMILIES:
        journal.start(path := labels.path(tmp_path, family), labels.VERSION, header)
        for package in "cjson", training.HELD_OUT[0]:
            journal.append(path, {"subject": [package], "bytes": 120 * len(functions), "functions": has_loop})
    scores = training.train(tmp_path, tmp_path)["held_out"]["arm"]
    assert scores["model 1"] > 1.2 * scores["fixed 1"]


def test_a_damaged_model_is_named(tmp_path):
    (tmp_path / trials.NAME).write_text(json.dumps({"version": 99}))
    with pytest.raises(Fallback, match="its version is 99"):
        trials.Model(str(tmp_path))
