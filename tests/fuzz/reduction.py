"""Make a failing file as small as it will go, and keep it."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tests.fuzz.kernels import Case
from tests.fuzz.trial import Outcome, Plans, Trial

FOLDER = Path(__file__).resolve().parents[2] / "build" / "fuzz"
_SECONDS = 20

Fails = Callable[[Sequence[Case]], bool]


def fewest(cases: list[Case], fails: Fails) -> list[Case]:
    while len(cases) > 1:
        halves = cases[: len(cases) // 2], cases[len(cases) // 2 :]
        if not (half := next(filter(fails, halves), None)):
            break
        cases = half
    return cases


def simplest(case: Case, fails: Fails) -> Case:
    """Runs of choices become 0, long runs first."""
    deadline = time.monotonic() + _SECONDS
    for length in 16, 4, 1:
        for start in range(0, len(case.choices), length):
            zeroed = (*case.choices[:start], *[0] * length, *case.choices[start + length :])
            if zeroed != case.choices and time.monotonic() < deadline and fails([replace(case, choices=zeroed)]):
                case = replace(case, choices=zeroed)
    return case


def keep(trial: Trial, plans: Plans, outcome: Outcome, label: str) -> str:
    """Returns a line that says what is wrong, and where the reduced file is."""
    last = [trial, outcome]

    def fails(cases: Sequence[Case]) -> bool:
        smaller = Trial(trial.box, trial.setting, cases)
        own = {n: p for n, p in plans.items() if n in smaller.case_of} if isinstance(plans, Mapping) else plans
        if (found := smaller.under(own)).wrong:
            last[:] = smaller, found
        return bool(found.wrong)

    named = [trial.case_of[name] for name in outcome.wrong if name in trial.case_of][:1]
    cases = named if named and fails(named) else fewest(list(dict.fromkeys(trial.case_of.values())), fails)
    if len(cases) == 1:
        simplest(cases[0], fails)
    reduced, found = last
    assert isinstance(reduced, Trial) and isinstance(found, Outcome)
    name, what = next(iter(found.wrong.items()))
    plan = "; ".join(found.planned.values()) if len(found.planned) == 1 else found.planned.get(name, "")
    FOLDER.mkdir(parents=True, exist_ok=True)
    (path := FOLDER / f"{label}.c").write_text(f"// {' '.join(trial.setting.flags)}\n// {plan}\n{reduced.text}")
    return f"{path}: {name}, under {plan or 'its plan'}: {what}"
