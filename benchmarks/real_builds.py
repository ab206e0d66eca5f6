"""Build Debian's sources of real projects with ccwrap, and run their own tests. It goes on where it stopped.

Strict mode is on, so that any fallback fails the build. `make setup-figures` installs what the projects need.
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from benchmarks import debian
from benchmarks.digests import product_digest
from benchmarks.real_projects import PROJECTS
from ccwrap.core import files
from ccwrap.core.errors import UserError
from tests.support import printing
from tests.support.sandbox import CCWRAP, Sandbox, sandbox

_ROOT = Path(__file__).resolve().parent.parent
_TIMEOUT = 1800
# These are no optimised compiles of C or C++ into an object, or are planned at the link.
_NO_COMPILES = ("no-source", "no-object", "opt-level", "probe", "language", "lto")


def _compilers(box: Sandbox, seed: int | None) -> dict[str, str]:
    if seed is None:
        return {"CC": CCWRAP, "CXX": f"{CCWRAP}++"}
    found = {}
    for variable, name in ("CC", "c"), ("CXX", "c++"):
        run = shlex.join([sys.executable, "-m", "tests.fuzz.forced_cc", str(seed), name])
        (script := box.folder / f"forced-{name}").write_text(f'#!/bin/sh\nexec {run} "$@"\n')
        script.chmod(0o755)
        found[variable] = str(script)
    return found | {"PYTHONPATH": str(_ROOT)}


def _failure(box: Sandbox, name: str, folder: str, compilers: dict[str, str]) -> str:
    project, tools = PROJECTS[name], os.path.dirname(box.toolchain.tool("opt"))
    try:
        tree = debian.copy_source(name, box.folder / folder)
        for script in project.build, project.tests:
            box.run("sh", "-c", script, cwd=tree, timeout=_TIMEOUT, JOBS="1", LLVM=tools, **compilers)
    except (RuntimeError, UserError, subprocess.TimeoutExpired) as error:
        return str(error)
    return ""


def _result(name: str, clang: str, seed: int | None) -> dict[str, Any]:
    with sandbox(clang) as box:
        verdict = "pass"
        if failure := _failure(box, name, "ours", _compilers(box, seed)):
            print(f"{name}: {failure}", file=sys.stderr, flush=True)
            plain = {"CC": box.clang, "CXX": f"{box.clang} --driver-mode=g++"}
            verdict = "fail with clang too" if _failure(box, name, "plain", plain) else "**fail**"
        return box.stats() | {"verdict": verdict}


def _counts(stats: dict[str, Any]) -> tuple[int, ...]:
    bypassed = sum(count for reason, count in stats["bypassed"].items() if reason not in _NO_COMPILES)
    compiles = stats["hits"] + stats["misses"] + stats["bypassed"].get("lto", 0) + bypassed
    return compiles, bypassed, stats["planned_functions"], sum(stats["fallbacks"].values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=list(PROJECTS), help=", ".join(PROJECTS))
    parser.add_argument("--clang", default="clang-19")
    parser.add_argument("--forced", type=int, metavar="SEED", help="give every function a random legal plan")
    options = parser.parse_args()
    (store := _ROOT / "build" / f"real-{product_digest('builds')[:12]}").mkdir(parents=True, exist_ok=True)
    paths = {
        name: store / f"{name}-{files.digest(*PROJECTS[name], options.clang, str(options.forced))[:8]}.json"
        for name in options.projects
    }
    for patience in 0, -1:  # so that two such commands share the work
        for name, path in paths.items():
            try:
                with FileLock(f"{path}.lock", timeout=patience):
                    if not path.exists():
                        files.publish(str(path), json.dumps(_result(name, options.clang, options.forced)).encode())
            except Timeout:
                pass
    results = {name: json.loads(path.read_text()) for name, path in paths.items()}
    printing.head("Project", "Build", "Its tests", "Optimised compiles", "Bypassed", "Planned functions", "Fallbacks")
    for name, stats in results.items():
        printing.row(name, PROJECTS[name].system, stats["verdict"], *(f"{count:,}" for count in _counts(stats)))
    passed, sums = (
        sum(each["verdict"] == "pass" for each in results.values()),
        zip(*map(_counts, results.values()), strict=True),
    )
    printing.row(f"In all ({len(results)})", "", f"{passed} pass", *(f"{sum(column):,}" for column in sums))
    sys.exit(passed < len(results))


if __name__ == "__main__":
    main()
