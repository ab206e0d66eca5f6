"""Run the plugin's tests and a slice of the fuzzer on each clang. Those of conda-forge are installed as needed."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from ccwrap.core import processes, toolchain
from tests.fuzz import campaign
from tests.fuzz.idioms import MIXED
from tests.support import lit, printing

_HOME = Path(__file__).resolve().parents[2] / "build" / "conda"
_USUAL = ["clang-19", "clang-22", *(f"conda-{major}" for major in toolchain.SUPPORTED)]


def installed(name: str) -> str:
    """`conda-N` is conda-forge's clang N, and any other name is a program's."""
    if not name.startswith("conda-"):
        return name
    if not (clang := _HOME / name / "bin" / "clang").exists():
        packages = [f"{part}={name.removeprefix('conda-')}" for part in ("clangxx", "llvmdev", "llvm-tools", "lld")]
        create = ["micromamba", "create", "-qy", "-p", str(_HOME / name), "-c", "conda-forge"]
        processes.check([*create, *packages, "libstdcxx-devel_linux-64"], 1800)
    return str(clang)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clangs", nargs="*", default=_USUAL, help=f"default: {' '.join(_USUAL)}")
    options, failures = parser.parse_args(), []
    printing.head("Compiler", "Version", "Polly", "Plugin's tests passed", "Planned kernels", "Differences")
    for number, name in enumerate(options.clangs):
        found = toolchain.find(installed(name), False, "")
        with tempfile.TemporaryDirectory() as folder:
            passed = lit.passed(found, Path(folder))
        seeds = [12 * number + kind for kind in (0, 3, 5, 8)]
        *_, tally = campaign.run(found.clang, seeds, 20, 4)
        *_, tally = campaign.run(found.clang, seeds[:2], 30, 2, tally=tally, idioms=MIXED)
        printing.row(
            name, found.version, "yes" if found.has_polly else "no", passed, tally.planned, len(tally.failures)
        )
        failures += tally.failures
    sys.exit("\n".join(failures) or 0)


if __name__ == "__main__":
    main()
