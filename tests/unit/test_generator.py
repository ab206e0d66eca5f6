"""Generated programs never change under their labels, and compute the same at every optimisation level."""

import hashlib
import re

import pytest

from ccwrap.core import processes
from ccwrap.measure.timer import INCLUDE, Timer
from ccwrap.train.generator import FAMILIES, generate

ORIGINAL, ADDED = FAMILIES[:30], FAMILIES[30:]
CLANG = "clang-19"
IDIOMS = {
    "row pointers": r"\*\*[A-Z]",
    "matrix struct": r"->stride",
    "state struct": r"kernel\(struct context \*",
    "bumped pointer": r"\*ptr\d\+\+",
    "count-down": r"while \(remaining--\)",
    "increment": r"ix\d \+= ",
    "helper": r"static void stage",
    "frame loop": r"frame\+\+",
    "modes": r"variant == 1",
    "class": r"Matrix<\w+> &",
    "range-for": r"for \(auto &",
}


@pytest.fixture(scope="module")
def revised():
    """One program of each added family, and further ones until every idiom has been seen."""
    programs = [generate(family, 0) for family in ADDED]
    others = (generate(family, seed) for seed in range(2000, 2010) for family in ORIGINAL)
    for pattern in IDIOMS.values():
        if not any(re.search(pattern, program.kernel) for program in programs):
            programs.append(next(program for program in others if re.search(pattern, program.kernel)))
    return programs


def test_labelled_programs_are_unchanged():
    digest = hashlib.sha256()
    for family in ORIGINAL:
        for seed in (0, 1, 999, 1000, 1999):
            program = generate(family, seed)
            assert program.language == "c"
            digest.update(repr((family, program.kernel, program.driver, program.sizes)).encode())
    assert digest.hexdigest() == "7356b8717d612c7f1b246930c510daa3a98ee930a151e3b7ff5f7e7e3125c4e5"


def test_the_driver_declares_and_calls_the_kernel_once(revised):
    for program in revised:
        assert re.findall(r"^(void | +)kernel\(", program.driver, re.MULTILINE) == ["void ", " " * 8]
        assert ('extern "C" void kernel(' in program.kernel) == (program.language == "c++")


def test_every_idiom_and_added_family_computes_the_same_when_optimised(revised, tmp_path):
    timer = Timer(CLANG, tmp_path)

    def compiled(name, text, *flags):
        argv = [CLANG, *flags, "-fPIC", "-ffp-contract=off", INCLUDE, "-c", "-", "-o", str(tmp_path / name)]
        processes.check(argv, 60, text.encode())
        return tmp_path / name

    trapping = ["-O0", "-fsanitize=undefined", "-fsanitize-trap=all"]
    for program in revised:
        driver = compiled("driver.o", program.driver, "-xc", "-std=c11")
        checked, fast = (
            timer.link([compiled("kernel.o", program.kernel, f"-x{program.language}", *flags), driver])
            for flags in (trapping, ["-O3"])
        )
        for size in (1, 13):
            timer.check(checked, fast, size)
