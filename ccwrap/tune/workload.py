"""What the user asked to tune: the [tune] table, with the command line's options over it."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ccwrap.core import config, config_file
from ccwrap.core.errors import UserError
from ccwrap.core.spelling import unknown
from ccwrap.measure.outputs import Check

OBJECTIVES = ("auto", "time", "speed", "size", "energy")
_EXAMPLE = '[tune]\nbuild = "make -B"\nrun = "./app input.dat"'
_UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


@dataclass(frozen=True)
class Workload:
    root: Path  # the folder of ccwrap.toml, in a copy of which the commands run
    build: str
    run: str
    confirm: str  # a run on a second input, or empty
    outputs: tuple[str, ...]
    check: Check
    objective: str  # auto, or one of lock.OBJECTIVES
    meter: str
    budget: float  # seconds
    overlap: bool  # whether two runs may go on at once
    clock: str = ""  # a regular expression that finds, in the output, the time that the run measured itself

    @property
    def lock(self) -> Path:
        return self.root / config.LOCK_NAME


class _Table:
    """Each value comes with the name that a message about it should use."""

    def __init__(self, path: str, options: Mapping[str, object]) -> None:
        table = config_file.tune_table(path) if path else {}
        self.given = {key: (value, f"{path}: in [tune], {key}") for key, value in table.items()}
        self.given |= {
            key: (value, f"--{key.replace('_', '-')}") for key, value in options.items() if value is not None
        }

    def text(self, key: str) -> str:
        value, origin = self.given.get(key, ("", ""))
        if not isinstance(value, str) or (origin and not value.strip()) or "\0" in value:
            raise UserError(f"{origin} must be a string that is not empty, not {value!r}")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        value, origin = self.given.get(key, ([], ""))
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) and each for each in values):
            raise UserError(f"{origin} must be a string or a list of strings, none empty, not {value!r}")
        return tuple(map(str, values))

    def switch(self, key: str) -> bool:
        value, origin = self.given.get(key, (True, ""))
        if not isinstance(value, bool):
            raise UserError(f"{origin} must be true or false, not {value!r}")
        return value

    def number(self, key: str, default: float, units: Mapping[str, float], below: float, example: str) -> float:
        value, origin = self.given.get(key, (default, ""))
        digits = str(value).strip().rstrip("smhin% ")
        try:
            number = float(digits) * units[str(value).strip()[len(digits) :].strip()]
        except (ValueError, KeyError):
            number = math.nan
        if not 0 <= number < below:
            raise UserError(f"{origin} must be {example}, not {value!r}")
        return number


def _filters(table: _Table) -> tuple[str, ...]:
    for pattern in table.texts("filter"):
        try:
            if re.search(pattern, "") and re.search(pattern, "x 1"):
                raise re.error("it would drop every line")
        except re.error as error:
            raise UserError(f"{table.given['filter'][1]}: {pattern!r} is no usable expression: {error}") from None
    return table.texts("filter")


def _clock(table: _Table, objective: str) -> str:
    pattern, origin = table.text("clock"), table.given.get("clock", ("", ""))[1]
    try:
        if pattern and re.compile(pattern).groups != 1:
            raise re.error("it needs one group, as in 'cycles: (\\d+)'")
    except re.error as error:
        raise UserError(f"{origin}: {pattern!r} is no usable expression: {error}") from None
    if pattern and objective == "energy":
        raise UserError(f"{origin} measures time; for energy, give a meter")
    return pattern


def _outputs(table: _Table, root: Path) -> tuple[str, ...]:
    names = tuple(os.path.relpath(root / name, root) for name in table.texts("outputs"))
    for name in names:
        if name.partition("/")[0] in (".", ".."):
            raise UserError(f"{table.given['outputs'][1]}: {name} is not a file inside {root}")
    return names


def read(
    options: Mapping[str, object], objective: str, estimate_energy: bool, command: str, needs_run: bool = True
) -> Workload:
    """`objective` is the setting, which the table and the options override."""
    path = config.find_upward(config.FILE_NAME)
    table, root = _Table(path, options), Path(path).parent if path else Path.cwd()
    for key in ("build", "run") if needs_run else ("build",):
        if not table.text(key):
            raise UserError(
                f"{command} needs a {key} command: give --{key}, or write in {path or 'ccwrap.toml'}:\n{_EXAMPLE}"
            )
    objective = (table.text("objective") or objective).lower()
    if objective not in OBJECTIVES:
        raise UserError(f"{table.given['objective'][1]}: {unknown('value', objective, OBJECTIVES)}")
    if estimate_energy and objective not in ("auto", "energy"):
        raise UserError(f"--estimate-energy needs the objective energy, not {objective}")
    clock = _clock(table, "energy" if estimate_energy else objective)
    check = Check(
        (*_filters(table), *filter(None, [clock])),
        table.number("tolerance", 0, {"": 1, "%": 0.01}, 1, "a relative error below 1, such as 1e-6"),
        table.number("absolute_tolerance", 0, {"": 1}, math.inf, "a number such as 1e-12"),
    )
    return Workload(
        root,
        table.text("build"),
        table.text("run"),
        table.text("confirm"),
        _outputs(table, root),
        check,
        "estimated energy" if estimate_energy else {"speed": "time"}.get(objective, objective),
        table.text("meter"),
        table.number("budget", 600, _UNITS, 1e9, "a time, such as 600, '90s' or '10m'"),
        table.switch("overlap") and not clock,
        clock,
    )
