"""The tuning history: an append-only log of one workload's profile and trials, from which a search resumes."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ccwrap.errors import UserError
from ccwrap.tune.targets import Target
from ccwrap.tune.trial import Trial

VERSION = 1


class History:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.targets: list[Target] = []
        self.noise: float | None = None
        self.trials: dict[str, Trial] = {}
        content = path.read_bytes() if path.exists() else b""
        whole = content[: content.rfind(b"\n") + 1]  # a kill may have cut the last line short
        for number, line in enumerate(whole.splitlines(), 1):
            try:
                self._take(json.loads(line))
            except (ValueError, KeyError, TypeError) as error:
                raise UserError(f"{path}:{number}: not a tuning record ({error}); start anew with --fresh") from None
        if whole != content:
            os.truncate(path, len(whole))

    def _take(self, row: dict[str, Any]) -> None:
        if row["version"] != VERSION:
            raise ValueError(f"this ccwrap reads version {VERSION}, not {row['version']!r}")
        if "targets" in row:
            self.targets = [Target(**target) for target in row["targets"]]
        elif "noise" in row:
            self.noise = float(row["noise"])
        else:
            self.trials[row["key"]] = Trial(**row["trial"])

    def _append(self, row: dict[str, Any]) -> None:
        row = {"version": VERSION, **row}
        with self.path.open("a") as file:
            file.write(json.dumps(row, separators=(",", ":")) + "\n")
        self._take(row)

    def add_targets(self, targets: list[Target]) -> None:
        self._append({"targets": list(map(asdict, targets))})

    def add_noise(self, noise: float) -> None:
        """Kept because it steers the search, which must retrace its steps to resume."""
        self._append({"noise": noise})

    def add(self, key: str, trial: Trial) -> None:
        self._append({"key": key, "trial": asdict(replace(trial, evidence={}))})
