"""Show what ccwrap has done: hits, plans, files that cannot be cached, bypasses and fallbacks.

example: ccwrap stats --json
"""

from __future__ import annotations

import argparse
import json

from ccwrap.core.config import Settings
from ccwrap.core.errors import BYPASS_REASONS, FALLBACK_REASONS, UNCACHED_REASONS
from ccwrap.driver import counters

_TOTALS = ("hits", "misses", "planned_functions", "abstained_functions", "profiled_functions")
_GROUPS = {"uncached": UNCACHED_REASONS, "bypassed": BYPASS_REASONS, "fallbacks": FALLBACK_REASONS}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--zero", action="store_true", help="reset the counters after showing them")


def run(options: argparse.Namespace) -> int:
    cache_dir = Settings().dir
    counted = counters.totals(cache_dir)
    totals = {name: counted.get(name, 0) for name in _TOTALS}
    groups = {
        group: {reason: count for reason in reasons if (count := counted.get(f"{group}.{reason}"))}
        for group, reasons in _GROUPS.items()
    }
    if options.json:
        print(json.dumps({**totals, **groups}, indent=2))
    else:
        for name, count in totals.items():
            print(f"{name.replace('_', ' '):22}{count:8}")
        for group, reasons in groups.items():
            print(f"{group:22}{sum(reasons.values()):8}")
            for reason, count in reasons.items():
                print(f"  {reason:20}{count:8}  {_GROUPS[group][reason]}")
    if options.zero:
        counters.zero(cache_dir)
    return 0
