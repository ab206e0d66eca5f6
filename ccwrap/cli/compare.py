"""Build and run your project with plain clang and with ccwrap, in copies, and show whether it helped.

example: ccwrap compare --build 'make -B' --run './app input.dat'
"""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ccwrap.cli import workload_options
from ccwrap.core import installation
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.exclusion import demangled

if TYPE_CHECKING:
    from ccwrap.tune.comparing import Comparison


def add_arguments(parser: argparse.ArgumentParser) -> None:
    workload_options.add(parser)
    parser.add_argument(
        "--budget", default="40", metavar="SECONDS", help="for measuring, after the builds; default: 40"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _print(found: Comparison) -> None:
    if speed := found.estimates.get("speed"):
        verdict = "faster" if speed.low > 1 else "slower" if speed.high < 1 else "no clear difference"
        print(f"speed       {speed} of plain clang's: {verdict}")
    if control := found.estimates.get("control"):
        layouts = "" if found.is_shuffled else "; each build was timed in one code layout, which may be a lucky one"
        print(f"control     {control} for clang against itself{layouts}")
    print(f"output      {f'NOT THE SAME: {found.difference}' if found.difference else 'the same'}")
    (before, after), (plain, ours) = found.code_bytes, found.build_seconds
    print(f"code        {after / before:.2f}x: {before:,} to {after:,} bytes")
    print(f"build time  {ours / plain:.2f}x: {plain:.1f} to {ours:.1f} s in all, from an empty cache")
    if found.functions:
        print(f"\n share  {'gain, and its 95% interval':28}function: plan")
    for each in found.functions:
        gain = (
            f"{each.gain.speedup:.2f}x ({each.gain.low:.2f} to {each.gain.high:.2f})"
            if each.gain
            else "too few samples"
        )
        print(f"{each.share:6.1%}  {gain:28}{demangled(each.name)}: {each.plan or 'no plan'}")


def run(options: argparse.Namespace) -> int:
    installation.limit_threads()
    from ccwrap.core.progress import Countdown
    from ccwrap.driver import notice
    from ccwrap.driver.invocation import Invocation
    from ccwrap.tune import comparing, workload, workspace

    workload_options.handle_signals()
    settings = Settings()
    asked = workload.read(workload_options.given(options) | {"objective": "time"}, "time", False, "compare")
    toolchain = Invocation(options.program, []).find(settings)
    notice.build_plugin(toolchain)  # which is no part of the build's time
    with Countdown(asked.budget) as progress, workspace.held(asked, settings) as place:
        try:
            found = comparing.compare(asked, settings, toolchain, place, Path(options.prefix, "bin"), progress)
        except RuntimeError as error:  # a tool of ours
            raise UserError(str(error)) from None
    if options.json:
        print(json.dumps(asdict(found), indent=2))
    else:
        _print(found)
    return int(bool(found.difference))
