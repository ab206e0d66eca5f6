"""The AST view, with the real clang and libclang of both versions in one process."""

import pickle
import re

import pytest

from ccwrap.core import job, toolchain
from ccwrap.core.capture import Capture
from ccwrap.core.errors import Fallback
from ccwrap.core.plugin import Plugin
from ccwrap.program.module import Module
from ccwrap.program.syntax import EDGE_TYPES, MAX_NODES, RELATIONS, Source, describe_loops, located


class Compiled:
    """Files in a folder of their own, which is not the current one. The first is compiled."""

    def __init__(self, clang, folder, texts, *flags):
        folder.mkdir(exist_ok=True)
        for name, text in texts.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        argv, log = [clang.clang, "-O2", *flags, "-c", next(iter(texts))], job.log_environment(str(folder / "log"))
        self.module = Module(Capture.of(argv, Plugin(clang).path(), 60, folder, log).inlined.decode())
        self.job = job.Job(job.read_log(str(folder / "log"))[0])
        for path in folder.iterdir():
            if path.is_file() and path.name not in texts:
                path.unlink()
        self.located = located(clang, self.job, 60, folder)
        self.source = Source(clang, self.job, self.located)
        self.graph = self.source.graph

    def graphs(self):
        return [self.graph(name) for name, function in self.located.functions.items() if function.flow.loops]


@pytest.fixture(scope="module")
def clangs():
    return {major: toolchain.find(f"clang-{major}", False, "") for major in (19, 22)}


@pytest.fixture(params=[19, 22])
def clang(clangs, request):
    return clangs[request.param]


def related(graph, relation):
    return {(a, b) for a, b, kind in graph.edges.tolist() if kind == RELATIONS.index(relation)}


def owners(graph):
    return [graph.tokens[first] if last else None for first, last in graph.spans.tolist()]


def test_every_relation(clang, tmp_path):
    text = """
    int f(int *a, int n, int s) {
        for (int i = 0; i < n; i++) {
            if (a[i]) s = (i); else s += n;
            a[i] = s;
        }
        return s;
    }"""
    graph = Compiled(clang, tmp_path, {"f.c": text}).graph("f")
    i32, pointer = "variable:i32", "variable:ptr"
    assert graph.tokens == [
        "for", "declare:i32", "literal:0:i32", "binary:<:i32", i32, i32, "unary:++:i32", i32,  # 0 to 7
        "block", "if", "subscript:i32", pointer, i32,  # 8 to 12
        "assign:=:i32", i32, i32, "assign:+=:i32", i32, i32,  # 13 to 18
        "assign:=:i32", "subscript:i32", pointer, i32, i32,  # 19 to 23
        "parameter:i32", "parameter:ptr", "parameter:i32",  # n, a and s
    ]  # fmt: skip
    assert graph.spans.tolist() == [[0, 24]]
    children = {0: (1, 3, 6, 8), 1: (2,), 3: (4, 5), 6: (7,), 8: (9, 19), 9: (10, 13, 16), 10: (11, 12)}
    children |= {13: (14, 15), 16: (17, 18), 19: (20, 23), 20: (21, 22)}
    assert related(graph, "child") == {(parent, child) for parent in children for child in children[parent]}
    assert related(graph, "computed_from") == {(14, 15), (17, 18), (20, 23)}
    deep = {(11, 12), (12, 14), (14, 15), (15, 17), (17, 18), (18, 21), (21, 22)}
    assert related(graph, "next_token") == {(2, 4), (4, 5), (5, 7), *deep}
    assert related(graph, "guarded_by") == {(14, 10), (15, 10), (17, 10), (18, 10)}
    assert related(graph, "jump") == {(3, 11), (10, 14), (10, 17)}
    of_i = {(use, definition) for use in (4, 7, 12, 15, 22) for definition in (1, 6)}
    of_s = {(14, 26), *((use, definition) for use in (17, 23) for definition in (13, 16, 26))}
    assert related(graph, "use_def") == {*of_i, *of_s, (5, 24), (18, 24), (11, 25), (21, 25)}
    edges = set(map(tuple, graph.edges.tolist()))
    assert len(edges) == len(graph.edges)
    assert edges == {(b, a, (kind + len(RELATIONS)) % EDGE_TYPES) for a, b, kind in edges}
    assert pickle.loads(pickle.dumps(graph)) == graph


C_PLAIN = """
double sqrt(double);
struct P { float x; };
static int helper(int k) { return k * 3; }
void f(struct P *p, float *a, unsigned long n, int m) {
    for (unsigned long i = 0; i < n; i++)
        for (int j = 0; j < m; j++) {
            float t[2] = {a[j], 0.5f};
            a[j] += (float)sqrt(p[i].x) * t[j & 1] + helper(j) * 64;
        }
    while (m--) a[m] = a[m + 100] > 0 ? -a[m] : 7;
}
"""
C_DISGUISED = """
#include <math.h>
#include <stddef.h>
#include "disguise.h"
typedef struct { real other; } point;  /* a comment */
static int expf_(int z) { return z * 3; }
static int cbrtl_(int z);
#define helper max
static int max(int z) { return expf_(z); }
void
kernel(point *points, real out[], size_t count, int width)
{
    EACH(size_t, row, count) { EACH(int, column, width) {
        pair two = {out[column], HALF};  // another
        STATEMENT(out[column] += ((real)sqrt(points[row].other)) * two[(column & 1)] + helper(column) * WIDE);;
    } }
#line 900 "grammar.y"
    STATEMENT(while (width--)
        out[width] = out[width + 0x64] > 0 ? -(out[width]) : 7);
}
"""
DISGUISE = """
typedef float real;
typedef real pair[2];
enum { WIDE = 64 };
#define EACH(type, v, end) for (type v = 0; v < (end); v++)
#define STATEMENT(s) do { s; } while (0)
"""


def test_c_is_free_of_spelling(clangs, tmp_path):
    graphs = []
    for major, clang in clangs.items():
        graphs.append(Compiled(clang, tmp_path / f"plain{major}", {"f.c": C_PLAIN}).graph("f"))
        texts = {'odd "näme".c': C_DISGUISED, "include/disguise.h": DISGUISE}
        flags = ("-Iinclude", "-DHALF=0.5f", "-g3", "-gno-column-info", f"-ffile-prefix-map={tmp_path}=/gone")
        graphs.append(Compiled(clang, tmp_path / f"other {major}", texts, *flags).graph("kernel"))
    assert all(graph == graphs[0] for graph in graphs)
    assert owners(graphs[0]) == ["for", "for", "while"]
    expected = {"call:root:f64", "call:i32", "convert:f32", "literal:power:f32", "literal:large:i32", "select:f32"}
    assert expected <= set(graphs[0].tokens)


CXX = """
template <class ELEMENT> struct SPAN {
    ELEMENT *FIRST; int COUNT;
    ELEMENT *begin() const { return FIRST; }
    ELEMENT *end() const { return FIRST + COUNT; }
    ELEMENT &operator[](int INDEX) const { return FIRST[INDEX]; }
    void SCALE(ELEMENT BY) { for (int INDEX = 0; INDEX < SELF COUNT; ++INDEX) FIRST[INDEX] *= BY; }
};
namespace SPACE {
template <class ELEMENT, int STEP> constexpr ELEMENT TOTAL(const SPAN<ELEMENT> &ALL) {
    ELEMENT SUM = 0;
    for (auto ITEM : ALL) SUM += ITEM * STEP;
    return SUM;
}
struct GRID { SPAN<REAL> CELLS; int ROWS; REAL WEIGHT(int INDEX) const { return INDEX; } void SMOOTH(); };
void GRID::SMOOTH() {
    for (int ROW = 0; ROW < SELF ROWS; ROW++) { CELLS[ROW] += WEIGHT(ROW); CELLS.SCALE(TOTAL<REAL, 3>(CELLS)); }
}
}
void APPLY(SPAN<int> ALL, int ROWS) {
    for (int ROW = 0; ROW < ROWS; ROW++) {
        auto ADD = [&](int BY) { for (int &ITEM : ALL) ITEM += BY * ROW; };
        ADD(SPACE::TOTAL<int, 2>(ALL));
    }
}
"""


def test_cxx_is_free_of_spelling(clangs, tmp_path):
    plain = CXX.replace("SELF", "").replace("REAL", "float")
    other = CXX.replace("SELF", "this->").replace("WEIGHT", "sqrt").replace("; ", "; /* */\n\t")
    other = "using REAL = float;\n" + other
    other = re.sub(r"\b[A-Z]{2,}\b", lambda name: f"operator_{name[0][::-1].lower()}", other)
    other = "#define REPEAT for\n" + other.replace("for (", "REPEAT (")
    found = []
    for major, clang in clangs.items():
        found.append(Compiled(clang, tmp_path / f"plain{major}", {"a.cpp": plain}).graphs())
        found.append(Compiled(clang, tmp_path / f"other{major}", {"b.cc": other}, "-g").graphs())
    assert all(graphs == found[0] for graphs in found)
    smooth, apply = found[0]
    assert owners(smooth) == ["for", "range_for", "for"]
    assert {"operator:[]:f32", "method:f32", "field:i32", "assign:*=:dependent"} <= set(smooth.tokens)
    assert owners(apply) == ["for", "range_for", "range_for"]
    outer, total, in_lambda = apply.spans.tolist()
    assert outer[0] < in_lambda[0] < in_lambda[1] < outer[1] <= total[0]


HEADER = """
static inline void NAME(TYPE *a, int n) {
    do a[n] *= 3; while (--n);
}
#undef NAME
#undef TYPE
"""
OWNERS = """
#define NAME floats
#define TYPE float
#include "scale.h"
#define NAME doubles
#define TYPE double
#include "scale.h"
void inlined(float *a, double *b, int n) {
    for (int i = 0; i < n; i++) { floats(a, i); doubles(b, i); floats(a + n, i); }
}
#define NEST for (int i = 0; i < n; i++) { for (int j = 0; j < n; j++) a[j] += i; while (a[i]) a[i] /= n; }
void macro(int *a, int n) { NEST }
#define TWO void first(int *a, int n) { while (n--) a[n] += 1; } void second(int *a, int n) { while (n--) a[n] *= n; }
TWO
void jumps(int *a, int n) { again: a[n] += n; if (n--) goto again; }
int straight(int n) { return n; }
"""


def test_loops_lead_to_their_statements(clang, tmp_path):
    compiled = Compiled(clang, tmp_path, {"a.c": OWNERS, "lib/scale.h": HEADER}, "-Ilib")
    graph = compiled.graph("inlined")
    assert owners(graph) == ["for", "do", "do", "do"]
    _, floats, doubles, again = (slice(*span) for span in graph.spans.tolist())
    assert floats == again
    assert "assign:*=:f32" in graph.tokens[floats]
    assert "assign:*=:f64" in graph.tokens[doubles]
    header = (str(tmp_path / "lib/scale.h"), 3)
    assert describe_loops(compiled.located, "inlined") == [(str(tmp_path / "a.c"), 9), header, header, header]

    assert compiled.graph("macro").spans.tolist() == [[0, 31], [9, 22], [22, 31]]
    assert "assign:+=:i32" in compiled.graph("first").tokens
    assert "assign:*=:i32" in compiled.graph("second").tokens
    assert compiled.graph("jumps").spans.tolist() == [[0, 0]]
    assert describe_loops(compiled.located, "jumps") == [None]
    empty = compiled.graph("straight")
    assert (empty.tokens, empty.edges.shape, empty.spans.shape) == ([], (0, 3), (0, 2))


def test_the_jobs_options_are_kept_and_its_outputs_are_not_written(clang, tmp_path):
    text = """
    #if defined __EXCEPTIONS || defined __PIC__ || !defined __NO_MATH_ERRNO__ || __cplusplus != 201402L
    #error not the job's options
    #endif
    extern "C" void f(long *a, int n) { for (int i = 0; i < n; i++) a[i] += FROM_FORCED; }
    """
    texts = {"a.cpp": text, "forced.h": "#define FROM_FORCED 2\n"}
    flags = "--target=i386-linux-gnu -std=c++14 -fno-exceptions -fno-pic -fno-math-errno -include forced.h"
    outputs = "-MD -MP -g -gsplit-dwarf -fstack-usage --serialize-diagnostics a.dia -fsave-optimization-record"
    compiled = Compiled(clang, tmp_path, texts, *flags.split(), *outputs.split())
    assert "assign:+=:i32" in compiled.graph("f").tokens
    assert compiled.located.functions["f"].hash == compiled.module.functions["f"].hash
    assert {path.name for path in tmp_path.iterdir()} == texts.keys()


def test_an_assignment_hides_earlier_ones_and_kinds_may_be_unknown(clangs, tmp_path):
    text = "void f(int *a, int n, int t) { while (n--) { t = 1; t = __builtin_bit_cast(int, 2.f); a[n] += t; } }"
    graph = Compiled(clangs[22], tmp_path, {"a.c": text}).graph("f")
    use, (_, second) = graph.spans[0, 1] - 1, (i for i, token in enumerate(graph.tokens) if token == "assign:=:i32")
    assert {b for a, b in related(graph, "use_def") if a == use} == {second, len(graph.tokens) - 2}


def test_a_huge_loop_is_capped(clangs, tmp_path):
    wide = "".join(f"g(a[i + {k}] * n);" for k in range(200))
    text = f"void g(int); void f(int *a, int n) {{ for (int i = 0; i < n; i++) {{ {wide} g(i{' + n' * 1200}); while (*a) g(0); }} }}"
    compiled = Compiled(clangs[19], tmp_path, {"a.c": text})
    graph = compiled.graph("f")
    assert MAX_NODES - 200 < len(graph.tokens) <= MAX_NODES
    assert graph.edges[:, :2].max() < len(graph.tokens)
    assert owners(graph) == ["for", "while"]
    assert graph == compiled.graph("f")


def test_failures_are_fallbacks(clang, tmp_path):
    compiled = Compiled(clang, tmp_path, {"a.c": C_PLAIN})

    def fails(detail, action, *arguments):
        with pytest.raises(Fallback, match=detail) as caught:
            action(*arguments)
        assert caught.value.reason == "ast"

    fails("does not define", compiled.graph, "absent")
    fails("no line tables", Source(clang, compiled.job, compiled.module).graph, "f")
    fails("ran for over", located, clang, compiled.job, 0.001, tmp_path)
    elsewhere = job.Job([str(tmp_path / "bin/clang"), *compiled.job.options[1:], "-o", "a.o", *compiled.job.input])
    fails("no libclang", Source(clang, elsewhere, compiled.located).graph, "f")
    (tmp_path / "a.c").write_text("void f( {")
    fails("a.c:1:.*error", compiled.graph, "f")
    fails("a.c:1:.*error", located, clang, compiled.job, 60, tmp_path)
    (tmp_path / "a.c").unlink()
    fails("a.c:1:.*error", compiled.graph, "f")  # it is not parsed again
    fails("a.c", Source(clang, compiled.job, compiled.located).graph, "f")
