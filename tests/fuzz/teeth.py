"""Take each of some safeguards out of a copy of ccwrap, and see how soon the fuzzer notices."""

from __future__ import annotations

import argparse
import re
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from ccwrap.core import processes
from tests.support import printing

_ROOT = Path(__file__).resolve().parents[2]
_FILES = 12
# The plugin's file, a piece of it, what takes its place, and the kinds of file to try, as seeds modulo 12.
FAULTS = {
    "Polly reads a narrowed bound": ("Tile/Tile.cpp", "settleExits(Nest);", ";", 0),
    "A function's own address is merged": ("Size/Merge.cpp", "|| usesOwnAddress(F)", "", 11),
    "A merged body keeps alias facts": ("Size/Merge.cpp", "Entry && Merged.count(Shape)", "false", 11),
    "Vectors run with traps on": ("Exact/Modes.cpp", "return canRead(S.F);", "return false;", 0),
    "round follows the rounding mode": ("Wide/Wide.cpp", "roundExactly(*Call);", ";", 4),
    "Narrow conversions saturate": ("Exact/Conversions.cpp", "!InScalars.count(Kind(I))", "true", 0),
    "An unsigned 0 becomes -0.0": ("Pipeline/Workshop.cpp", "keepZerosPositive(F);", "", 0),
    "Idle lanes of a division trap": ("Pipeline/Workshop.cpp", "fillIdleLanes(F);", "", 0),
    "Guarded work leaves its loop": ("Exact/Pins.cpp", "pin(*Operand);", ";", 0),
    "No test of the mode at the start": ("Exact/Gate.cpp", "if (Kind == Gate::None) return;", "return;", 0),
    "Constants are rounded early": ("Exact/Numbers.cpp", "!Known->contains(Each)", "false", 0),
    "A plan calls memset": ("Pipeline/Workshop.cpp", '{"memset", "memcpy", "memmove", ', "{", 0),
    "Each copy orders fast math itself": ("Wide/Wide.cpp", " || isLoose(F)", "", 9),
}
_SEARCH = """
import sys
from tests.fuzz import campaign
for tally in campaign.run("clang-19", range(int(sys.argv[1]), 12 * int(sys.argv[2]), 12), 50, 6, False):
    if tally.failures:
        break
print(tally.planned, *tally.failures)
"""


def _installed(folder: Path) -> str:
    """Copies the checkout, with an environment that has this one's packages. Returns its Python."""
    for name in "ccwrap", "toolchain", "tests", "models":
        shutil.copytree(_ROOT / name, folder / name, ignore=shutil.ignore_patterns("labels", "__pycache__"))
    processes.check([sys.executable, "-m", "venv", "--without-pip", str(folder / "env")], 60)
    (packages,) = folder.glob("env/lib/python*/site-packages")
    (packages / "copy.pth").write_text(f"{folder}\n{sysconfig.get_path('purelib')}\n")
    scripts = _ROOT / "toolchain/bin"
    shutil.copy(scripts / "ccwrap", folder / "env/bin")
    main = (scripts / "ccwrap-main").read_text().replace("#!python", f"#!{folder}/env/bin/python")
    (folder / "env/bin/ccwrap-main").write_text(main)
    return str(folder / "env/bin/python")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="only the faults that hold one of these")
    words = parser.parse_args().words
    printing.head("Fault put back", "Planned kernels tried", "Found")
    with tempfile.TemporaryDirectory(prefix="ccwrap-teeth-") as name:
        python = _installed(folder := Path(name))
        for fault, (file, piece, instead, first) in FAULTS.items():
            if not any(word in fault for word in words):
                continue
            sound = (path := folder / "toolchain/plugin" / file).read_text()
            path.write_text(sound.replace(piece, instead))
            said = processes.check([python, "-c", _SEARCH, str(first), str(_FILES)], 1800, cwd=folder).decode()
            path.write_text(sound)
            planned, _, failure = said.strip().partition(" ")
            symptom = re.search(r"by default|with traps on|rounding \w+|it needs \w+", failure)
            seen = f"yes, {symptom[0]}" + " without AVX2" * ("without AVX2" in failure) if symptom else failure[-200:]
            printing.row(fault, f"{int(planned):,}", seen or "**no**")


if __name__ == "__main__":
    main()
