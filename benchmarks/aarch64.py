"""Estimate the loop programs' gain on AArch64: qemu lists the executed instructions, and llvm-mca prices them."""

from __future__ import annotations

import argparse
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

from benchmarks.loop_programs import PROGRAMS
from ccwrap.core import processes
from ccwrap.measure.symbols import Symbols
from ccwrap.measure.timer import INCLUDE
from tests.support import printing
from tests.support.cross import AARCH64
from tests.support.sandbox import CCWRAP, Sandbox, sandbox

_MAIN = Path(__file__).with_name("loop_main.c")
_SIZE = 64
_WINDOW, _MOST_WINDOWS = 1500, 24  # llvm-mca sees evenly spread pieces of the run
_INSTRUCTION = re.compile(r"^ +([\da-f]+):\s+([^<\n]*)", re.M)
_BLOCK = re.compile(r"^0x([\da-f]+):.*\n(?:(?:0x[\da-f]+:.*\n)*0x([\da-f]+):.*\n)?", re.M)
_ENTERED = re.compile(r"^Trace .*?/([\da-f]+)/", re.M)
_STEPPING = re.compile(r"\[(x\d+|sp)(?:\], \S+|, \S+\]!) *$")
_JUMP = re.compile(r"^(bl?|b\.\w+|[ct]bn?z|adrp?)\b(.*?)0x[\da-f]+ *$")


def _trace(box: Sandbox, program: Path) -> tuple[str, list[str]]:
    """What it prints, and the instructions from the start of `workload_run` to its end."""
    log = box.folder / "trace"
    printed = box.run("qemu-aarch64", "-d", "in_asm,exec,nochain", "-D", log, program, "1", str(_SIZE))
    listing = box.run(box.toolchain.tool("llvm-objdump"), "-d", "--no-show-raw-insn", "--no-print-imm-hex", program)
    code = {int(address, 16): text for address, text in _INSTRUCTION.findall(listing)}
    functions = {each.name: each for each in Symbols(box.toolchain, program).functions}
    text, main = log.read_text(), functions["main"]
    ends = {int(first, 16): int(last or first, 16) for first, last in _BLOCK.findall(text)}
    entered = [int(address, 16) for address in _ENTERED.findall(text)]
    entered = entered[entered.index(functions["workload_run"].address) :]
    back = next(n for n, address in enumerate(entered) if 0 <= address - main.address < main.size)
    return printed, [code[at] for start in entered[:back] for at in range(start, ends[start] + 4, 4)]


def _for_mca(instruction: str) -> str:
    """Without addresses. A call counts as a jump, since the callee's instructions follow.

    A pointer's step becomes an addition of its own, or llvm-mca would make it wait for the data that is stored.
    """
    text = re.sub(r"^bl(r?)\b", r"b\1", _JUMP.sub(r"\1\2 .", instruction.partition("//")[0]))
    return _STEPPING.sub(r"[\1]\nadd \1, \1, #16", text)


def _cycles(box: Sandbox, trace: Sequence[str], cpu: str) -> float:
    starts = range(0, len(trace), max(_WINDOW, len(trace) // _MOST_WINDOWS))
    pieces = [trace[start : start + _WINDOW] for start in starts]
    text = "".join("\n".join(["# LLVM-MCA-BEGIN", *map(_for_mca, piece), "# LLVM-MCA-END\n"]) for piece in pieces)
    options = ["-mtriple=aarch64", f"-mcpu={cpu}", "-mattr=+all", "-iterations=1", "-all-views=0", "-summary-view"]
    said = processes.check([box.toolchain.tool("llvm-mca"), *options], 300, text.encode()).decode()
    return sum(map(int, re.findall(r"Total Cycles: +(\d+)", said))) * len(trace) / sum(map(len, pieces))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these programs")
    parser.add_argument("--clang", default="clang-19")
    parser.add_argument("--cpu", default="neoverse-n1", help="for llvm-mca; the code is generic")
    parser.add_argument("--unfused", action="store_true", help="with -ffp-contract=off on both sides")
    options, rows = parser.parse_args(), []
    flags = [AARCH64, "-O3", INCLUDE, *["-ffp-contract=off"] * options.unfused]
    printing.head("Program", "Fewer instructions", "Fewer cycles, estimated")
    with sandbox(options.clang) as box:
        box.run(box.clang, *flags, "-c", _MAIN, "-o", "main.o")
        for source in (each for each in PROGRAMS if each.stem in options.names or not options.names):
            runs: dict[bytes, tuple[str, list[str]]] = {}
            for compiler in box.clang, CCWRAP:
                box.run(compiler, *flags, "-c", source, "-o", "own.o")
                if (content := (box.folder / "own.o").read_bytes()) not in runs:
                    box.run(box.clang, AARCH64, "-static", "-fuse-ld=lld", "own.o", "main.o", "-lm", "-o", "app")
                    runs[content] = _trace(box, box.folder / "app")
            (expected, plain), (printed, ours) = next(iter(runs.values())), runs[content]
            if printed != expected:
                raise SystemExit(f"{source.stem}: the output is not clang's")
            cycles = 1 if ours is plain else _cycles(box, plain, options.cpu) / _cycles(box, ours, options.cpu)
            rows.append((len(plain) / len(ours), cycles))
            printing.row(source.stem, *(f"{ratio:.2f}" for ratio in rows[-1]))
    for title, summary in ("Geomean", statistics.geometric_mean), ("Worst", min):
        printing.row(title, *(f"{summary(column):.2f}" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
