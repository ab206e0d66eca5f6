"""What was decided for each function of a module, as plain data. A compile records it, and `explain` adds to it."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ccwrap.core.plan import FunctionPlan, Plan
from ccwrap.hexagon.proposal import OnTrial
from ccwrap.predict.decision import Decision
from ccwrap.program import counts
from ccwrap.program.module import Module


def rows(
    module: Module, decisions: Mapping[str, Decision], done: Plan, declined: Mapping[str, Sequence[str]]
) -> list[dict[str, Any]]:
    """`done` is what was carried out. Only a planned function is hashed, since to hash all would slow a compile."""
    shares = {name: own.share for name, each in module.functions.items() if (own := counts.recorded(each))}
    whole, found = max(sum(shares.values()), 1), []  # they are rough, and can add up to more than the run
    for name, decision in decisions.items():
        function, plan = module.functions[name], done.functions.get(name, FunctionPlan())
        found.append(
            {
                "name": name,
                "hash": function.hash if plan else "",
                "has_loop": function.has_counting_loop,
                "share": shares[name] / whole if name in shares else None,
                "plan": plan.to_data(),
                "origin": decision.origin,
                "predicted_speedup": None if declined.get(name) else decision.gain,
                "reasons": [*filter(None, [decision.reason]), *declined.get(name, [])],
                "estimated": isinstance(decision, OnTrial),
            }
        )
    return found


def after_trials(before: str, tried: Sequence[Mapping[str, Any]]) -> str:
    """`before` is the planner's account as JSON. The trials do not know where a plan came from."""
    later = {row["name"]: row for row in tried}
    return json.dumps([{**later.get(row["name"], row), "origin": row["origin"]} for row in json.loads(before)])
