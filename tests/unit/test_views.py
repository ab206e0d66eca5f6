"""What the model sees of a function."""

import math

import pytest

from ccwrap.core import toolchain
from ccwrap.driver.unit import Unit
from ccwrap.predict import processor
from ccwrap.program import graph, reader, scanner, views
from ccwrap.program.features import Analysis
from ccwrap.train.generator import FAMILIES, generate
from tests.support.project import KERNEL

RENAMED = """
extern "C" { // the same loops, under other names and in C++
void product(int rows, int columns, int depth, const float *left, const float *right, float *result) {
    for (int y = 0; y < rows; y++) for (int x = 0; x < columns; x++) {
        float total = 0; /* one dot product */
        for (int z = 0; z < depth; z++) total += left[y * depth + z] * right[z * columns + x];
        result[y * columns + x] = total;
}}}
"""


def functions_of(project, text, *flags, name="a.c"):
    return Unit(toolchain.find(project.clang, False, ""), project.write(name, text), flags).module.functions


def test_strides_are_found_per_loop(each_clang):
    function = functions_of(each_clang, KERNEL, "-O2")["product"]
    accesses = Analysis(function.flow, reader.read(function)).accesses.values()
    strides = {tuple(stride.name for stride in access.strides.values()) for access in accesses}
    assert strides == {("UNIT", "INVARIANT", "LONG"), ("LONG", "UNIT", "INVARIANT"), ("UNIT", "LONG")}


def test_a_graph_has_every_relation_and_ignores_names_and_debug_information(each_clang):
    builds = functions_of(each_clang, KERNEL, "-O3"), functions_of(each_clang, RENAMED, "-O3", "-g", name="a.cpp")
    plain, other = (views.of(built["product"], reader.read(built["product"])) for built in builds)
    ours, theirs = plain.graphs["ir"], other.graphs["ir"]
    assert set(ours.edges[:, 2]) == set(range(graph.EDGE_TYPES)) and "fmuladd:float32" in ours.tokens
    assert ours.tokens == theirs.tokens and (ours.edges == theirs.edges).all()
    assert (plain.loops == other.loops).all() and (ours.features == theirs.features).all()


def test_footprints_and_chains(project):
    text = "void f(float a[][300], float *x, float *y) { for (int i = 0; i < 200; i++) { float s = 0; for (int k = 0; k < 300; k++) s += a[i][k] * x[k]; y[i] = s; } }"
    function = functions_of(project, text, "-O2")["f"]
    seen = views.of(function, reader.read(function))
    outer, inner = (dict(zip(views.LOOP_FEATURES, row, strict=True)) for row in seen.loops)
    assert 2 ** (16 * outer["footprint_long"]) == pytest.approx(4 * (200 * 300 + 300 + 200), rel=1e-3)
    assert 2 ** (16 * outer["trip_footprint_long"]) == pytest.approx(4 * (300 + 300 + 1), rel=1e-3)
    assert 2 ** (16 * inner["intensity_long"]) == pytest.approx(10 / 8, rel=1e-2)  # ten instructions and two floats
    assert math.expm1(2 * inner["chain"]) == pytest.approx(3) and inner["n_float_sum"] and not outer["chain"]


def test_the_scanner_reads_what_llvmlite_does(each_clang):
    def flat(instructions):
        numbers = {value: number for number, value in enumerate(instructions)}
        rows = ([(numbers.setdefault(o, len(numbers)), *fields(o)) for o in value.operands] for value in instructions)
        return [(fields(value), row) for value, row in zip(instructions, rows, strict=True)]

    def fields(value):
        return [item for key, item in vars(value).items() if key not in ("operands", "parameter")]

    scanned = 0
    for program in (generate(family, 2000 + each_clang.major) for family in FAMILIES[each_clang.major % 2 :: 2]):
        name = "a.cpp" if program.language == "c++" else "a.c"
        function = functions_of(each_clang, program.kernel, "-O3", name=name)["kernel"]
        if quick := scanner.scan(function):
            assert flat(quick) == flat(reader.parse(function))
            scanned += 1
    assert scanned >= 15


@pytest.mark.parametrize(
    ("flags", "bits", "caches"),
    [
        ("", 128, (1, 2, 3)),
        ("-march=x86-64-v3", 256, (1, 2, 3)),
        ("-march=haswell -mprefer-vector-width=128", 128, (32, 256, 3)),
        ("-march=skylake-avx512", 256, (32, 1024, 3)),
        ("-march=znver4", 512, (32, 1024, 3)),
    ],
)
def test_the_target_follows_from_the_flags(project, flags, bits, caches):
    function = functions_of(project, KERNEL, "-O2", *flags.split())["product"]
    assert (processor.vector_bits(function), processor.caches(function, (1, 2, 3))) == (bits, caches)


def test_an_address_into_an_unnamed_struct_is_read(each_clang):
    each_clang.write(
        "a.cpp",
        "#include <coroutine>\n"
        "void f(std::coroutine_handle<> h, int n, float *a) { while (n--) a[n] *= 3; h.destroy(); }",
    )
    (function,) = each_clang.explain("-O2", "-std=c++20", "a.cpp").values()
    assert function["origin"] == "model"
