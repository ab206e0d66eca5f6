"""Link an object for one of these machines, or for Hexagon, and run it: natively, under qemu or under node."""

from __future__ import annotations

from pathlib import Path

from ccwrap.core import processes
from ccwrap.train.sizes.machines import MACHINES

# The RISC-V one gets a floating-point unit, since no library of soft floats is at hand for it.
FLAGS = {**MACHINES, "riscv32": (*MACHINES["riscv32"], "-march=rv32imafdc", "-mabi=ilp32d")}
HEXAGON = ("--target=hexagon-unknown-linux-musl", "-mv67", "-fno-pic", "-G0", "-ffreestanding")
AARCH64 = "--target=aarch64-linux-gnu"  # which has a C library
_RUNTIME = Path(__file__).with_name("cross_runtime.c")
ARM_LIBRARY = "/usr/lib/gcc-cross/arm-linux-gnueabihf/12/libgcc.a"
_NODE = """
const put = c => require("fs").writeSync(1, Buffer.from([c]));
const code = new WebAssembly.Module(require("fs").readFileSync(process.argv[1]));
process.exit(new WebAssembly.Instance(code, {env: {put}}).exports._start());
"""


def run(clang: str, machine: str, built: Path, *others: Path, timeout: float = 30) -> tuple[int, bytes]:
    """The status and output of a `main(argc, argv)`. Raises RuntimeError if it does not link."""
    program, runtime = str(built.with_name("program")), built.with_name(f"runtime-{machine}.o")
    if machine != "x86-64" and not runtime.exists():
        flags = ["-O1", "-w", "-ffreestanding", "-fomit-frame-pointer", *FLAGS.get(machine, HEXAGON)]
        processes.check([clang, *flags, "-c", str(_RUNTIME), "-o", str(runtime)], 60)
    objects = [str(path) for path in (built, *others)]
    inputs = [*objects, str(runtime), "-o", program]
    if machine == "x86-64":
        link, runner = [clang, *objects, "-lm", "-o", program], []
    elif machine == "wasm32":
        link, runner = ["wasm-ld-19", "-zstack-size=8388608", *inputs], ["node", "-e", _NODE]
    elif machine in ("riscv32", "hexagon"):
        link, runner = ["ld.lld-19", *inputs], [f"qemu-{machine}"]
    else:
        link, runner = ["ld.lld-19", *inputs, ARM_LIBRARY], ["qemu-arm"]
    processes.check(link, 60)
    done = processes.run([*runner, program], timeout)
    return done.returncode, done.stdout
