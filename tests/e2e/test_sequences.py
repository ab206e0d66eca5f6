"""A pass sequence replaces clang's own late passes in one function, and keeps its results."""

import pytest

from ccwrap.core import passes
from tests.fuzz import differential
from tests.support.planned import Source, assert_debug_information_is_harmless
from tests.support.project import KERNEL

ADD = "void NAME(int n, int *restrict a, int *restrict b) { for (int i = 0; i < n; i++) a[i] += b[i]; }\n"
FIRST_SEED = 6  # any will do; this one draws every pass early
THREE = "".join(ADD.replace("NAME", name) for name in "fgh")


def test_each_function_gets_its_own_sequence(each_clang):
    source = Source(each_clang, THREE).build_all(f={"passes": ["gvn"]}, g={"passes": ["loop-vectorize"]})
    code = source.code
    assert "paddd" not in code["f"] and "paddd" in code["g"]
    assert code["h"] == each_clang.code(source.plain)["h"]


@pytest.mark.parametrize("level", ["-Os", "-Oz"])
def test_a_build_for_size_gets_the_sequence_and_nothing_else(each_clang, level):
    source = Source(each_clang, THREE, level).build(f={"passes": ["loop-rotate", "loop-unroll"], "align": 64})
    assert list(source.done["f"]) == ["passes"] and "size" in source.reasons["f"]
    assert source.code["h"] == each_clang.code(source.plain)["h"]


def test_a_sequence_does_not_undo_the_users_flags(project):
    source = Source(project, THREE, "-fno-vectorize").build_all(f={"passes": ["loop-vectorize"]})
    assert "paddd" not in source.code["f"]


def test_a_jam_does_not_undo_them_either(each_clang):
    source = Source(each_clang, KERNEL, "-fno-vectorize")
    source.assert_refused({"jams": [{"loop": 1, "factor": 8, "vector": True}]}, {"product": "vectorising off"})
    source.build_all(product={"jams": [{"loop": 1, "factor": 4}]})


def test_refusals(project):
    text = """void missing(void);
    void settled(int x) { if (__builtin_constant_p(x) && x < 0) missing(); }
    void directed(int n, int *a) { _Pragma("nounroll") for (int i = 0; i < n; i++) a[i]++; }
    double strict(double x) { _Pragma("STDC FENV_ACCESS ON") return x + 1; }"""
    reasons = {"settled": "constant_p", "directed": "pragma", "strict": "strictfp"}
    Source(project, text).assert_refused({"passes": ["sccp"]}, reasons)


def test_debug_information(each_clang):
    assert_debug_information_is_harmless(each_clang, KERNEL, product={"passes": list(passes.NAMES)})


@pytest.mark.parametrize("clang", ["clang-19", "clang-22"])
def test_the_differential_run_has_every_key_and_every_pass_on_floating_point(clang):
    wanted = {"pad", "clone", "align", "align_loops", "conditions", *(f"pass {name}" for name in passes.NAMES)}
    for seed in range(FIRST_SEED, FIRST_SEED + 40):
        outcomes, applied = differential.compare(clang, "arrays", 1, seed)
        assert (outcomes["same"], outcomes["different"], outcomes["fallback"]) == (1, 0, 0)
        wanted -= applied.keys()
        if not wanted:
            break
    assert not wanted
