"""The tuning history: an append-only log of one workload's profile and trials, from which a search resumes."""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ccwrap.core.errors import UserError
from ccwrap.core.plan import SizePlan
from ccwrap.tune.targets import Target
from ccwrap.tune.trial import Trial

VERSION = 1


class _Log(ABC):
    def __init__(self, path: Path, may_mend: bool = True) -> None:
        self.path = path
        content = path.read_bytes() if path.exists() else b""
        whole = content[: content.rfind(b"\n") + 1]  # a kill may have cut the last line short
        for number, line in enumerate(whole.splitlines(), 1):
            try:
                if (row := json.loads(line))["version"] != VERSION:
                    raise ValueError(f"this ccwrap reads version {VERSION}, not {row['version']!r}")
                self._take(row)
            except (ValueError, KeyError, TypeError) as error:
                raise UserError(f"{path}:{number}: not a tuning record ({error}); start anew with --fresh") from None
        if whole != content and may_mend:
            os.truncate(path, len(whole))

    @abstractmethod
    def _take(self, row: dict[str, Any]) -> None: ...

    def _append(self, row: dict[str, Any]) -> None:
        row = {"version": VERSION, **row}
        with self.path.open("a") as file:
            file.write(json.dumps(row, separators=(",", ":")) + "\n")
        self._take(row)


class SizeHistory(_Log):
    """The rounds of the search for size, by file: each one's best plan, its bytes, its compiles and their pace."""

    def __init__(self, path: Path, fresh: bool, may_mend: bool = True) -> None:
        self.rounds: dict[str, list[tuple[SizePlan, int, int, float]]] = {}
        if fresh:
            path.unlink(missing_ok=True)
        super().__init__(path, may_mend)

    def _take(self, row: dict[str, Any]) -> None:
        found = SizePlan.from_data(row["plan"]), row["bytes"], row["compiles"], row["seconds"]
        self.rounds.setdefault(row["key"], []).append(found)

    def add(self, key: str, plan: SizePlan, size: int, compiles: int, seconds: float) -> None:
        self._append({"key": key, "plan": plan.to_data(), "bytes": size, "compiles": compiles, "seconds": seconds})


class History(_Log):
    def __init__(self, path: Path, may_mend: bool = True) -> None:
        self.targets: list[Target] = []
        self.noise: float | None = None
        self.trials: dict[str, Trial] = {}
        self.decisive: set[str] = set()  # the keys of the last checks, some of which have another baseline
        super().__init__(path, may_mend)

    def _take(self, row: dict[str, Any]) -> None:
        if "targets" in row:
            self.targets = [Target(**target) for target in row["targets"]]
        elif "noise" in row:
            self.noise = float(row["noise"])
        else:
            self.trials[row["key"]] = Trial(**row["trial"])
            if row.get("decisive"):
                self.decisive.add(row["key"])

    def add_targets(self, targets: list[Target]) -> None:
        self._append({"targets": list(map(asdict, targets))})

    def add_noise(self, noise: float) -> None:
        """Kept because it steers the search, which must retrace its steps to resume."""
        self._append({"noise": noise})

    def add(self, key: str, trial: Trial, decisive: bool = False) -> None:
        self._append({"key": key, "trial": asdict(replace(trial, evidence={})), "decisive": decisive})
