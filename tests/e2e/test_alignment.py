"""Alignment reaches the object, and changes no instruction."""

import re

from tests.support.planned import Source, assert_debug_information_is_harmless

LOOPS = """
void g(int);
void vectorised(int n, int *a, int *b) { for (int i = 0; i < n; i++) a[i] += b[i]; }
float unrolled(int n, float *a) { float s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
float directed(int n, float *a) {
    float s = 0;
    _Pragma("clang loop vectorize_width(8)") for (int i = 0; i < n; i++) s += a[i];
    return s;
}
void hazardous(int n, double *c) { for (int i = 0; i < n; i++) c[i] = i * 0.1 - 7.3; }
int jumps(unsigned char *p) { static void *t[] = {&&a, &&b}; int s = 0; a: g(s++); goto *t[*p++]; b: return s; }
int flat(int x) { return x + 1; }
__attribute__((aligned(256))) int wider(int x) { return x + 2; }
__attribute__((aligned(16))) int narrower(int x) { return x + 3; }
"""
BOTH = {"align": 64, "align_loops": 64}


def _instructions(code):
    lines = (line.split("\t", 1)[1].partition("#")[0] for line in code.splitlines() if "\t" in line)
    return [line for line in lines if not line.startswith(("nop", "j", "call"))]


def test_entries_are_aligned(each_clang):
    source = Source(each_clang, LOOPS)
    source.build_all(**dict.fromkeys(["jumps", "flat", "wider", "narrower", "directed"], {"align": 64}))
    found = dict(re.findall(r"\] \.text\.(\w+) .* (\d+)\n", source.inspect("readelf", "-SW")))
    assert [found[name] for name in ("jumps", "flat", "wider", "narrower", "unrolled")] == "64 64 256 64 16".split()
    assert source.code == each_clang.code(source.plain)


def test_loops_are_aligned_after_vectorising_and_unrolling(each_clang):
    names = ["vectorised", "unrolled", "directed", "hazardous"]
    source = Source(each_clang, LOOPS).build_all(**dict.fromkeys(names, BOTH))
    plain, ours = each_clang.code(source.plain), source.code
    for name in names:
        assert _instructions(ours[name]) == _instructions(plain[name])
        listing = source.inspect("objdump", "-d", f"--disassemble-symbols={name}")
        jumps = [(int(a, 16), int(b, 16)) for a, b in re.findall(r" (\w+):.*\tj\w+\s+0x(\w+)", listing)]
        straight = [(end, start) for end, start in jumps if not any(start <= other < end for other, _ in jumps)]
        _, start = max(straight, key=lambda jump: jump[0] - jump[1])  # the main loop, and not a remainder
        assert start % 64 == 0, name


def test_debug_information(each_clang):
    assert_debug_information_is_harmless(each_clang, LOOPS, vectorised=BOTH, jumps=BOTH)


def test_refusals(project):
    Source(project, LOOPS).assert_refused({"align_loops": 32}, {"flat": "no loop"})
    Source(project, LOOPS, "-Os").assert_refused(BOTH, {"unrolled": "optsize"})
