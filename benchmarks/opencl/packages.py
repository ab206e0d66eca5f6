"""Run real packages' tests and benchmarks without the layer, with it, and with a forced factor.

All that passes without the layer must pass with it. All that is read back from a buffer must be the same, bit for bit,
unless it also differs between two runs without the layer. It goes on where it stopped.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.digests import product_digest
from benchmarks.opencl.suites import FOLDER, SUITES, Suite, Unit
from ccwrap.core import files, processes
from tests.support import printing
from tests.support.sandbox import CCWRAP

Result = dict[str, Any]
_TIMEOUT, _READS = 3600, FOLDER / "reads.so"


def _run(suite: Suite, unit: Unit, options: Sequence[str] | None, patience: int) -> Result:
    """With no `options`, ccwrap has no part in it."""
    unit.build()
    with tempfile.TemporaryDirectory() as scratch:
        (reads := Path(scratch, "reads")).touch()
        env = os.environ | {"OPENCL_LAYERS": str(_READS), "READS": str(reads), "CCWRAP_DIR": f"{scratch}/cache"}
        env |= {"PYOPENCL_NO_CACHE": "1", "PYOPENCL_CTX": "0", "PYTHONHASHSEED": "0", "MPLBACKEND": "agg"}
        env["MALLOC_PERTURB_"] = "1"  # so that the unwritten part of a buffer is the same in every run
        report, before = Path(scratch, "report"), ["prlimit", f"--cpu={patience}"] * bool(patience)
        if options is not None:
            before = [CCWRAP, "opencl", "run", "--no-steer", f"--report={report}", *options, "--"]
        try:
            done = processes.run([*before, *unit.argv], _TIMEOUT, cwd=unit.folder or scratch, env=env)
        except subprocess.TimeoutExpired:
            done = subprocess.CompletedProcess(unit.argv, 124, b"", b"it took too long")
        printed = done.stdout.decode(errors="replace")
        return {
            "status": done.returncode,
            "passes": Counter([*re.findall(suite.passes, printed), *["its status"] * (not done.returncode)]),
            "reads": reads.read_text().split(),
            "launches": json.loads(report.read_text())["launches"] if report.exists() else [],
            "tail": printed[-2000:] + done.stderr.decode(errors="replace")[-4000:],
        }


def _kept(suite: Suite, unit: Unit, options: Sequence[str] | None, patience: int = 0, again: bool = False) -> Result:
    product = "" if options is None else product_digest("opencl")
    path = FOLDER / "results" / f"{files.digest(*unit.argv, repr((options, patience, again)), product)}.json"
    if not path.exists():
        start = sum(os.times()[2:4])
        files.publish(str(path), json.dumps(_run(suite, unit, options, patience)).encode())
        print(f"{unit.name}, {options}: {sum(os.times()[2:4]) - start:.0f} s, in {path.name}", file=sys.stderr)
    return dict(json.loads(path.read_text()))


def _omission(plain: Result, patience: int) -> str:
    if patience and -plain["status"] in (signal.SIGKILL, signal.SIGXCPU):
        return "left out as too long"
    return "" if plain["passes"] else "left out, as nothing passes without the layer"


def _forced(unit: Unit) -> list[str]:
    draw = Random(unit.name)
    return [f"--factor={draw.choice([2, 4, 8])}", f"--stride={draw.choice([1, 1, 1, 2])}"]


def _compared(suite: Suite, unit: Unit, plain: Result, ours: Result) -> Counter[str]:
    changed = [n for n, each in enumerate(plain["reads"]) if ours["reads"][n : n + 1] != [each]]
    other = _kept(suite, unit, None, again=True)["reads"] if changed else []
    unsteady = sum(other[n : n + 1] != plain["reads"][n : n + 1] for n in changed)
    lost = (Counter(plain["passes"]) - Counter(ours["passes"])).total()
    found = Counter(passes=sum(plain["passes"].values()) - (len(plain["passes"]) > 1 and not plain["status"]))
    found.update(lost=lost, reads=len(plain["reads"]) - unsteady, changed=len(changed) - unsteady)
    for each in ours["launches"]:
        found.update(launches=each["launches"], coarsened=each["launches"] * each["coarsened"])
    if lost or found["changed"]:
        print(f"{unit.name}: {lost} lost, {found['changed']} changed\n{ours['tail']}", file=sys.stderr)
    return found


def _kind_of(why: str) -> str:
    if "ccwrap assumed other macros" in why:
        return "it tests a macro that only the device's compiler defines"
    if why.startswith("it requires groups"):
        return "no coarsening suits its sizes"
    if why.startswith("it calls another kernel"):
        return "it calls another kernel"
    why = re.sub(r"^\w+ returns a value", "a helper with a barrier returns a value", why)
    why = re.sub(r"^\w+ (?=uses |is (recursive|overloaded))", "it ", why)
    return re.sub(r"`.*`", "a value", why.partition(": ")[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = f"{', '.join(SUITES)}; CLBlast:10:2 draws ten units of its tests and two of its benchmarks"
    parser.add_argument("packages", nargs="*", default=list(SUITES), help=parts)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--patience", type=int, default=0, help="leave out a unit that alone needs more CPU seconds")
    parser.add_argument("--eager", action="store_true", help="in place of the defaults, time every choice")
    options = parser.parse_args()
    (FOLDER / "results").mkdir(parents=True, exist_ok=True)
    processes.check(
        ["clang-19", "-O2", "-shared", "-fPIC", str(Path(__file__).with_name("reads.c")), f"-o{_READS}"], 60
    )
    timed = "timed eagerly" if options.eager else "default"
    reasons, notes, faults = {timed: Counter[str](), "forced": Counter[str]()}, [], 0
    titles = "Checks that pass without", "Lost", "Reads compared", "Changed", "Launches", "Coarsened"
    printing.head("Package", "Units", "Mode", *titles)
    for name, *counts in (each.split(":") for each in options.packages):
        suite = SUITES[name]()
        for what, units, count in zip(("tests", "benchmarks"), suite[:2], [*counts, "", ""], strict=False):
            drawn = Random(options.seed).sample(units, len(units))[: int(count) if count else None]
            plain = [(unit, _kept(suite, unit, None, options.patience)) for unit in drawn]
            omitted = {unit.name: _omission(result, options.patience) for unit, result in plain}
            ran = [(unit, result) for unit, result in plain if not omitted[unit.name]]
            for mode, found in reasons.items() if ran else ():
                sums = Counter[str]()
                for unit, result in ran:
                    ours = _kept(suite, unit, _forced(unit) if mode == "forced" else ["--eager"] * options.eager)
                    sums.update(_compared(suite, unit, result, ours))
                    for each in ours["launches"]:
                        found[_kind_of(each["why"]) or "none: it ran coarsened"] += each["launches"]
                cells = (f"{sums[each]:,}" for each in ("passes", "lost", "reads", "changed", "launches"))
                share = f"{sums['coarsened'] / max(1, sums['launches']):.1%}"
                printing.row(f"{name}'s {what}", f"{len(ran)} of {len(units)}", mode, *cells, share)
                faults += sums["lost"] + sums["changed"]
            names = [f"{unit} ({why})" if why else unit for unit, why in omitted.items() if why or count]
            notes += [f"{name}'s {what}: {', '.join(names)}"] * bool(names)
    printing.head("Why a launch ran as the original", *(f"Launches, {mode}" for mode in reasons))
    for why, _ in sum(reasons.values(), Counter[str]()).most_common():
        printing.row(why[:1].upper() + why[1:], *(f"{each[why]:,}" for each in reasons.values()))
    print("", *notes, sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
