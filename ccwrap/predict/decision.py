"""What is decided for a function."""

from __future__ import annotations

from dataclasses import dataclass, field

from ccwrap.core.plan import FunctionPlan

NO_GAIN = "the model predicts no safe gain"


@dataclass(frozen=True)
class Decision:
    plan: FunctionPlan = field(default_factory=FunctionPlan)
    origin: str = ""  # lock, cache, model or settings
    gain: float | None = None  # the speed-up that the model predicts
    reason: str = ""  # why there is no plan, or only a part of one
