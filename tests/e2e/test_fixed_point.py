"""On Hexagon, saturating and rounding C becomes the instructions for that, with clang's results."""

from itertools import product

from tests.fuzz import hexagon_fixed
from tests.support import cross
from tests.support.planned import Source
from tests.support.tracing import trace

FLAGS = ("-O3", *cross.HEXAGON)
ENERGY = """
static int add(int a, int b) {
    int sum = (unsigned)a + b;
    return (a ^ b) >= 0 && (sum ^ a) < 0 ? (a >> 31) ^ 0x7fffffff : sum;
}
static int times(short a, short b) { return a * b == 0x40000000 ? 0x7fffffff : a * b * 2; }
int energy(const short *x, const short *y, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum = add(sum, times(x[i], y[i]));
    return sum;
}
int above(const int *x, int n, int gain) {
    int count = 0;
    for (int i = 0; i < n; i++) count += (long long)x[i] * gain > 1ll << 40;
    return count;
}
"""
MAIN = """
int printf(const char *, ...), energy(const short *, const short *, int), above(const int *, int, int);
static short x[100];
static int wide[100];
int main(void) {
    for (int i = 0; i < 100; i++) x[i] = i % 30 ? i * 977 : -32768, wide[i] = i * 97654321u;
    for (int n = 0; n < 70; n++) printf("%x %x ", energy(x, x + 30 - n % 2, n), above(wide, n, 3000 - n * 100));
    return 0;
}
"""


def test_each_spelling_is_noticed_and_rewritten(each_clang):
    cases = enumerate(product(hexagon_fixed.HALVES, hexagon_fixed.SPELLINGS))
    functions = {f"f{n}": hexagon_fixed.function(f"f{n}", body, halves) for n, (halves, body) in cases}
    picked, rewritten, different = hexagon_fixed.compare(each_clang.clang, functions)
    assert not different
    assert picked & rewritten >= set(list(functions)[: len(hexagon_fixed.SPELLINGS)]) and len(rewritten) > 70


def test_a_near_miss_keeps_its_results(project):
    found = hexagon_fixed.near_misses(project.clang, 1000, 100)
    assert not found["different"] and 0 < found["rewritten"] < 80


def test_a_build_rewrites_unasked_and_runs_far_fewer_packets(project):
    driver = project.write("main.o", project.plain(*FLAGS, "-O1", project.write("main.c", MAIN)))
    project.write("case.c", ENERGY)
    runs = []
    for build in project.plain, project.compile:
        printed = cross.run(project.clang, "hexagon", project.write("case.o", build(*FLAGS, "case.c")), driver)
        runs.append((printed, *(trace(project.folder / "program", name).cost.packets for name in ("energy", "above"))))
    (expected, energy, above), (printed, our_energy, our_above) = runs
    assert printed == expected and len(set(expected[1].split())) > 50 and project.stats()["planned_functions"] == 2
    assert our_energy < energy / 2 and our_above < above


def test_a_file_that_reads_the_overflow_bit_keeps_clangs_instructions(project):
    text = ENERGY + 'int overflowed(void) { int bits; __asm__ volatile("%0 = USR" : "=r"(bits)); return bits & 1; }'
    Source(project, text, *FLAGS).assert_refused({"fixed_point": True}, {"energy": "names USR"})
