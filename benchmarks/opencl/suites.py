"""The tests and benchmarks of real OpenCL packages, as units that run apart. What they need is fetched or built."""

from __future__ import annotations

import importlib.metadata
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.debian import SOURCES
from ccwrap.core import processes
from ccwrap.train.real import debian

FOLDER = SOURCES.parent / "opencl"
_TIMEOUT = 1800
_CXX = "clang++-19", "-std=c++14", "-w", "-DCL_TARGET_OPENCL_VERSION=120"


class Unit(NamedTuple):
    name: str
    argv: Sequence[str]
    builds: Sequence[Sequence[str]] = ()  # commands that end with the file that they make
    folder: Path | None = None  # to run in

    def build(self) -> None:
        for *command, made in self.builds:
            if not Path(made).exists():
                processes.check([*command, "-o", made], _TIMEOUT)


class Suite(NamedTuple):
    tests: list[Unit]
    benchmarks: list[Unit]
    passes: str = "(?!)"  # matches once in the output for each check that passed


def _batches(names: Sequence[str], size: int) -> list[list[str]]:
    mixed = Random(0).sample(names, len(names))
    return [sorted(mixed[at : at + size]) for at in range(0, len(mixed), size)]


def _pyopencl() -> Suite:
    """The tests are only in the source of the installed version."""
    version, pip = importlib.metadata.version("pyopencl"), [sys.executable, "-m", "pip", "-q"]
    tree, extra = FOLDER / f"pyopencl-{version}", FOLDER / "mako"
    python, pytest = (
        ["env", f"PYTHONPATH={extra}:{Path(__file__).parents[2]}", sys.executable],
        ["-m", "pytest", "-q", "-pno:cacheprovider", "-pbenchmarks.opencl.seeding"],
    )
    if not (listing := tree / "tests.txt").exists():
        download = "download", "--no-deps", "--no-binary=pyopencl", f"--dest={FOLDER}", f"pyopencl=={version}"
        for command in download, ("install", "--upgrade", f"--target={extra}", "mako"):
            processes.check([*pip, *command], _TIMEOUT)
        shutil.unpack_archive(f"{tree}.tar.gz", FOLDER)
        shutil.rmtree(tree / "pyopencl")  # which would hide the installed one
        listing.write_bytes(processes.check([*python, *pytest, "--collect-only", "test"], _TIMEOUT, cwd=tree))
    batches = _batches([line for line in listing.read_text().splitlines() if "::" in line], 10)
    return Suite(
        [Unit(f"batch {n}", [*python, *pytest, "-rp", *batch], folder=tree) for n, batch in enumerate(batches)],
        [Unit(name, [*python, f"{tree}/examples/{name}.py"]) for name in ("dump-performance", "transpose")],
        r"(?m)^PASSED (.*)",
    )


def _clblast() -> Suite:
    """Its tuners time and check each variant of a kernel. Those of the matrix products take hours."""
    tuners = "copy_fast", "copy_pad", "transpose_fast", "transpose_pad", "xaxpy", "xdot", "xgemv", "xger"
    return Suite(
        [Unit(path.name.removeprefix("clblast_test_"), [str(path)]) for path in _installed("clblast_test_*")],
        [Unit(f"tuner {name}", [f"clblast_tuner_{name}", "-runs", "2"]) for name in tuners],
        r"\x1b\[32m:|results match",
    )


def _installed(pattern: str) -> list[Path]:
    if not (found := sorted(Path("/usr/bin").glob(pattern))):
        raise SystemExit(f"there is no {pattern}; run `make setup-figures`")
    return found


def _clfft() -> Suite:
    """Each file of tests is a program of its own, so that only those which run are built."""
    source = debian.fetch("clfft") / "src"
    compiler, tests = [*_CXX, f"-I{source}/include", "-c"], []

    def object_of(path: Path) -> list[str]:
        return [*compiler, str(path), f"{FOLDER}/clfft-{path.stem}.o"]

    names = (
        "gtest_main",
        "test_constants",
        "buffer_memory",
        "accuracy_test_common",
        "accuracy_test_random",
        "../client/openCL.misc",
    )
    shared = [object_of(source / "tests" / f"{name}.cpp") for name in names]
    libraries = "-lclFFT -lOpenCL -lgtest -lfftw3 -lfftw3f -lboost_program_options".split()
    for path in sorted(source.glob("tests/accuracy_test_*.cpp")):
        steps = [*shared, *[object_of(path)] * (path.stem not in names)]
        steps.append([*_CXX, *(each[-1] for each in steps), *libraries, program := f"{FOLDER}/clfft-{path.stem}"])
        cases = re.findall(r"(?m)^\s*TEST_F\(\s*(\w+),\s*(\w+)", path.read_text(errors="replace"))
        for n, batch in enumerate(_batches([".".join(each) for each in cases if "DISABLED" not in each[1]], 3)):
            argv = [program, "--cpu", "--noInfoCL", "--seed=1", f"--gtest_filter={':'.join(batch)}"]
            tests.append(Unit(f"{path.stem.removeprefix('accuracy_test_')} {n}", argv, steps))
    sizes = "-x 1024 -b 256", "-x 512 -y 512", "-x 64 -y 64 -z 64", "-x 262144", "-x 1000 -b 128 --double"
    client = str(_installed("clFFT-client")[0])
    return Suite(tests, [Unit(f"client {e}", [client, "-c", "-p", "200", *e.split()]) for e in sizes], r"OK \] (\S+)")


def _viennacl() -> Suite:
    """A test is a program, which says by its status whether it passed."""
    tree = debian.fetch("viennacl")

    def unit(path: Path, folder: Path) -> Unit:
        program = f"{FOLDER}/viennacl-{path.parent.name}-{path.stem}"
        flags = "-DVIENNACL_WITH_OPENCL", "-DNDEBUG", "-DBOOST_UBLAS_NDEBUG", f"-I{tree}", f"-I{tree}/external"
        argv = ["env", "POCL_MAX_PTHREAD_COUNT=4", program]  # on a CPU, most launches have a work-item for each thread
        return Unit(path.stem, argv, [[*_CXX, *flags, str(path), "-lOpenCL", program]], folder)

    listed = re.findall(r"foreach\(PROG ([^)]*)\)", (tree / "tests" / "CMakeLists.txt").read_text())[1].split()
    benchmarks = "dense_blas", "direct_solve", "opencl", "scheduler", "solver", "sparse"
    return Suite(  # both read ../examples/testdata
        [unit(tree / "tests" / "src" / f"{name}.cpp", tree / "tests") for name in listed],
        [unit(tree / "examples" / "benchmarks" / f"{name}.cpp", tree / "tests") for name in benchmarks],
    )


SUITES: dict[str, Callable[[], Suite]] = {
    "pyopencl": _pyopencl,
    "CLBlast": _clblast,
    "clFFT": _clfft,
    "ViennaCL": _viennacl,
}
