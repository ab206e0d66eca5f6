"""The choice between a kernel's coarsenings, on simulated times."""

import json
from collections import Counter
from dataclasses import asdict
from random import Random

import pytest

from ccwrap.opencl.race import ORIGINAL, Race


def run(race, seconds, launches):
    """As the adviser and the layer do. `seconds` gives the time of a choice at the nth launch."""
    ran = []
    while len(ran) < launches:
        race.judge()
        if not race.times and race.debt <= 0:
            race.start()
        best, rest, turns = race.plan()
        planned = [*turns, *[best] * rest][: launches - len(ran)]
        for number, choice in enumerate(planned[: len(turns)], len(ran)):
            race.add(choice, seconds(choice, number))
        race.count(len(planned))
        ran += planned
    return ran


def noisy(gains, seed=0):
    draw = Random(seed)
    return lambda choice, _: (
        0.01 / gains.get(choice, 1) * draw.lognormvariate(0, 0.03) * (1 + 4 * (draw.random() < 0.03))
    )


def test_the_models_best_two_are_timed_first_and_the_fastest_of_all_is_kept():
    ran = run(race := Race([5, 3, 1, 2, 4]), noisy({5: 1.3, 3: 0.5, 1: 1.1, 2: 0.9, 4: 2}), 5000)
    assert set(ran[:45]) == {ORIGINAL} and set(ran[:100]) == {ORIGINAL, 5, 3}
    assert (race.best, race.untried) == (4, []) and race.gain == pytest.approx(2, 0.1)


@pytest.mark.parametrize("seed", range(10))
def test_a_wrong_prediction_is_dropped_and_nothing_slower_is_kept(seed):
    ran = run(race := Race([1, 2, 3, 4], best=1), noisy({1: 0.94, 2: 0.2, 3: 0.9, 4: 0.94}, seed), 20000)
    assert race.best == ORIGINAL and set(ran[-10000:]) == {ORIGINAL} and Counter(ran)[2] <= 10


def test_work_that_comes_in_a_cycle_does_not_favour_a_choice():
    for period in 2, 3, 4:
        run(race := Race([1, 2]), lambda choice, n, p=period: 0.01 * (1 + n % p) * (1.1 if choice else 1), 3000)
        assert race.best == ORIGINAL and race.rounds


def test_a_kernel_that_cannot_gain_spends_a_twentieth_of_its_time():
    ran = run(race := Race(list(range(1, 16))), lambda choice, _: 0.05 if choice else 0.01, 10000)
    lost = race.rounds * race.builds + 0.04 * sum(map(bool, ran))
    assert race.rounds > 1 and lost < 0.05 * 0.01 * len(ran) + 1.5


def test_checking_a_winner_costs_a_fiftieth_of_its_time():
    ran = run(Race([1]), lambda choice, _: 1 if choice else 5, 50000)[1000:]
    assert 0 < 4 * ran.count(ORIGINAL) < 0.021 * len(ran)


def test_a_winner_goes_when_the_launches_change():
    run(race := Race([1]), noisy({1: 2}), 1000)
    assert race.best == 1
    run(race, noisy({1: 0.8}), 15000)
    assert race.best == ORIGINAL


def test_a_round_goes_on_over_runs_of_one_launch():
    kept = json.dumps(asdict(Race([1, 2])))
    for _ in range(24):
        run(race := Race(**json.loads(kept)), lambda choice, _: [3, 4, 1][choice], 1)
        kept = json.dumps(asdict(race))
    assert (race.best, race.gain) == (2, 3)
