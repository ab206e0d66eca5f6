"""Build the development set's libraries with -Oz under clang and under ccwrap, and compare bytes and build time."""

from __future__ import annotations

import argparse
import json
import shlex
import time
from collections import Counter
from pathlib import Path

from benchmarks.libraries import programs
from ccwrap.train.sizes.machines import MACHINES
from tests.support import printing
from tests.support.sandbox import CCWRAP, Sandbox, sandbox


def _sections(box: Sandbox, project: Path) -> Counter[str]:
    """As llvm-size counts them, and not as ccwrap does."""
    found: Counter[str] = Counter()
    tool = Path(box.toolchain.opt).resolve().with_name("llvm-size")
    for name, size, *_ in (
        row for row in map(str.split, box.run(tool, "-A", project / "library.a").splitlines()) if len(row) == 3
    ):
        if name.startswith((".text", "CODE")):
            found["code"] += int(size)
        elif name.startswith((".rodata", ".srodata", "DATA", ".eh_frame", ".ARM.ex", ".gcc_except")):
            found["unwind" if name.startswith((".eh", ".ARM", ".gcc")) else "constants"] += int(size)
    return found


def _build(box: Sandbox, project: Path, compiler: str, flags: str) -> Counter[str]:
    start = time.monotonic()
    box.run("make", "-B", "library.a", f"CC={compiler}", f"CFLAGS={flags}", "AR=llvm-ar-19", cwd=project, timeout=1800)
    milliseconds, sections = round(1000 * (time.monotonic() - start)), _sections(box, project)
    return Counter(bytes=sections.total(), milliseconds=milliseconds, **sections)


def _tune(box: Sandbox, project: Path, machine: str, flags: str, seconds: float) -> None:
    """Only a native build has a workload to check."""
    goal, run = ("app", "./app 1") if machine == "x86-64" else ("library.a", "true")
    build = f"make -B {goal} CFLAGS={shlex.quote(flags)} AR=llvm-ar-19"
    (project / "ccwrap.toml").write_text(f"[tune]\nbuild = {json.dumps(build)}\nrun = {json.dumps(run)}\n")
    box.run(CCWRAP, "tune", "--budget", str(seconds), cwd=project, timeout=600 + 3 * seconds)


def _line(name: str, plain: Counter[str], ours: Counter[str], is_timed: bool) -> None:
    savings = (f"{1 - ours[kind] / plain[kind]:.1%}" for kind in ("bytes", "code"))
    cost = [f"{ours['milliseconds'] / plain['milliseconds']:.1f}x"] * is_timed
    printing.row(name, f"{plain['bytes']:,}", *savings, *cost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", type=programs.known, default=programs.PROGRAMS)
    parser.add_argument("--machines", nargs="+", choices=MACHINES, default=list(MACHINES))
    parser.add_argument("--level", choices=("z", "s"), default="z")
    parser.add_argument("--candidates", default="", help="in place of the default")
    parser.add_argument(
        "--tune", type=float, default=0, metavar="BUILDS", help="a budget, in plain builds of each library"
    )
    options = parser.parse_args()
    printing.head("Library", "Bytes under clang", "Smaller", "Code alone", *["Build time"] * (not options.tune))
    for machine in options.machines:
        flags, rows = " ".join([f"-O{options.level}", *MACHINES[machine]]), []
        with sandbox(programs.CLANG) as box:
            box.env["CCWRAP_CANDIDATES"] = options.candidates
            for name in options.names:
                project = programs.prepare(name, box.folder / name)
                plain = _build(box, project, box.clang, flags)
                if options.tune:
                    _tune(box, project, machine, flags, options.tune * plain["milliseconds"] / 1000)
                rows.append((plain, ours := _build(box, project, CCWRAP, flags)))
                _line(f"{name}, {machine}", plain, ours, not options.tune)
        plain, ours = (sum(column, Counter[str]()) for column in zip(*rows, strict=True))
        _line(f"Sum, {machine}", plain, ours, not options.tune)


if __name__ == "__main__":
    main()
