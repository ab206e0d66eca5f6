"""A seeded sample of the fuzzer, and its own parts."""

import random
from pathlib import Path

import pytest

from ccwrap.core import installation
from ccwrap.core.plan import REWRITES
from tests.fuzz import campaign, forcing, reduction, teeth
from tests.fuzz.idioms import MIXED
from tests.fuzz.kernels import Case


@pytest.mark.parametrize(("clang", "seeds"), [("clang-19", [0, 3, 5, 9, 23]), ("clang-22", [1, 4, 6, 8, 11])])
def test_a_sample_finds_no_difference(clang, seeds):
    *_, tally = campaign.run(clang, seeds, 12, 4)
    assert tally.failures == [] and tally.planned > 150
    assert {kind for kind in (*forcing.KINDS, "size") if not tally.kinds[kind]} <= set(REWRITES)


@pytest.mark.parametrize(("clang", "seeds"), [("clang-19", [0, 5]), ("clang-22", [1, 3])])
def test_a_sample_of_idioms_finds_no_difference(clang, seeds):
    *_, tally = campaign.run(clang, seeds, 30, 2, idioms=MIXED)
    assert tally.failures == [] and all(tally.kinds[kind] for kind in REWRITES)


def test_a_sample_for_aarch64_finds_no_difference():
    *_, tally = campaign.run("clang-19", [0], 12, 3, aarch64=True)
    assert tally.failures == [] and tally.kinds["vector jam"] and not tally.kinds["wide copy"]


def test_a_failure_is_reduced_to_the_case_and_the_choices_that_cause_it():
    cases = [Case.drawn(f"k{n}", random.Random(n)) for n in range(9)]

    def fails(some):
        return any(case.name == "k6" and case.choices[20] for case in some)

    (case,) = reduction.fewest(cases, fails)
    assert [n for n, choice in enumerate(reduction.simplest(case, fails).choices) if choice] == [20]


def test_each_fault_can_still_be_put_back():
    for header, piece, *_ in teeth.FAULTS.values():
        assert Path(installation.TOOLCHAIN, "plugin", header).read_text().count(piece) == 1, piece
