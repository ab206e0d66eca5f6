"""The discovery of recipes, on a small package that the test writes."""

import pickle
from dataclasses import replace

import pytest

from ccwrap.core import processes, toolchain
from ccwrap.core.errors import UserError
from ccwrap.measure.timer import INCLUDE, Timer
from ccwrap.train.real import catalogue, workload
from ccwrap.train.real.packages import PACKAGES, Package
from ccwrap.train.real.recipe import Span, constant

C = """
#include <stdlib.h>
struct matrix { long rows, columns; double **cells; const char *unused; };
struct image { int w, h, depth; float *pixels; };
int total;
void complain(void);
void shrink(int n, float *x, int incx) { if (n < 0) complain(); for (int i = 0; i < n; i++) x[i * incx] *= 0.5f; }
static void history(const short *x, short *y, int n, int k) { for (int i = 0; i < n; i++) y[i] = (x[i] + x[i - 2]) >> k; }
double norm(const struct matrix *m) {
    double s = 0;
    for (long i = 0; i < m->rows; i++) for (long j = 0; j < m->columns; j++) s += m->cells[i][j] * m->cells[i][j];
    return s;
}
void mirror(struct image in, float *out) {
    for (int y = 0; y < in.h; y++) for (int x = 0; x < in.w; x++) out[y * in.w + x] = in.pixels[y * in.w + in.w - 1 - x];
}
void product(const char *trans, int *n, double *a, double *x, double *y) {
    if (*trans == 'N') for (int j = 0; j < *n; j++) for (int i = 0; i < *n; i++) y[i] += a[j * *n + i] * x[j];
    else for (int j = 0; j < *n; j++) for (int i = 0; i < *n; i++) y[j] += a[j * *n + i] * x[i];
}
void stores_globally(int n, const int *x) { for (int i = 0; i < n; i++) total += x[i]; }
int *allocates(int n) { int *x = malloc(n * 4); for (int i = 0; i < n; i++) x[i] = i * i; return x; }
unsigned hangs(unsigned x) { x |= 1; while (1) { x = x * 3 + 2; if (x * x == 2) return x; } }
"""
CXX = """
namespace dsp {
static int energy(const short *x, const int &n) { int s = 0; for (int i = 0; i < n; i++) s += x[i] * x[i] >> 8; return s; }
struct Gain { int length; float gain; void apply(const float *in, float *out) const; };
void Gain::apply(const float *in, float *out) const { for (int i = 0; i < length; i++) out[i] = in[i] * gain + 1; }
}
"""
PACKAGE = Package("sample", "MIT", {".": "*.c *.cpp"})


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    pytest.importorskip("clang.cindex")
    from ccwrap.train.real.discovery import Discovery

    tree, work = tmp_path_factory.mktemp("tree"), tmp_path_factory.mktemp("work")
    for name, text in {"a.c": C, "b.cpp": CXX, "broken.c": "#include <missing.h>\n"}.items():
        (tree / name).write_text(text)
    discovery = Discovery(toolchain.find("clang-19", False, str(work)), PACKAGE, tree, "1-1", work)
    catalogue.write(work / "functions.jsonl", discovery.entries())
    return tree, {entry.name: entry for entry in catalogue.read(work / "functions.jsonl")}, discovery.failures


def test_only_functions_that_can_be_timed_are_kept(corpus):
    _, entries, failures = corpus
    c = [f"a.c:{name}" for name in ("history", "mirror", "norm", "product", "product#2", "shrink")]
    assert list(entries) == [*c, "b.cpp:_ZN3dspL6energyEPKsRKi", "b.cpp:_ZNK3dsp4Gain5applyEPKfPf"]
    assert [name for name, entry in entries.items() if entry.is_nested] == c[1:5]
    assert len(failures) == 1 and "missing.h" in failures[0]


def test_buffers_are_as_large_as_the_function_needs(corpus):
    history, mirror = (corpus[1][f"a.c:{name}"].recipe for name in ("history", "mirror"))
    assert history.blocks[history.target(0)].spans == tuple(Span(2, n) for n in (16, *history.sizes))
    assert history.blocks[0].fields[3].fill == constant(3)
    assert mirror.blocks[mirror.target(1)].spans == tuple(Span(0, n * n) for n in (16, *mirror.sizes))


def test_what_is_changed_in_place_is_restored(corpus):
    recipe = corpus[1]["a.c:shrink"].recipe
    assert [block.restored for block in recipe.blocks] == [False, True]


def test_every_driver_links_and_agrees_across_builds(corpus, tmp_path):
    tree, entries, _ = corpus
    timer = Timer("clang-19", tmp_path)
    for number, entry in enumerate(entries.values()):
        subject = catalogue.subject_in(PACKAGE, tree, entry, tmp_path)
        driver = tmp_path / "driver.o"
        argv = ["clang-19", "-std=c11", "-O1", "-Wall", "-Werror", "-fPIC", INCLUDE, "-c", "-xc", "-"]
        processes.check([*argv, f"-Dkernel={subject.function}", "-o", str(driver)], 60, subject.driver.encode())
        libraries = []
        for level in "-O1", "-O3":
            kernel = tmp_path / f"{subject.source.stem}{level}.o"
            if not kernel.exists():
                argv = ["clang-19", level, "-fPIC", *subject.flags, "-S", str(subject.source), "-o", "-"]
                exported = "".join(f".globl {e.function}\n" for e in entries.values() if e.file == entry.file)
                assembly = processes.check(argv, 60) + exported.encode()
                processes.check(["clang-19", "-c", "-xassembler", "-", "-o", str(kernel)], 60, assembly)
            libraries.append(timer.link([kernel, driver], number % 2))
        for size in 4, *subject.sizes:
            timer.check(*libraries, size)


def test_the_catalogue_is_whole():
    entries = list(catalogue.read())
    assert len({(entry.family, entry.name) for entry in entries}) == len(entries) > 300
    assert {entry.package for entry in entries} <= set(PACKAGES)
    assert pickle.loads(pickle.dumps(entries)) == entries
    assert all(
        16 < entry.recipe.sizes[0] < entry.recipe.sizes[1] and workload.source(entry.recipe) for entry in entries
    )


def test_a_changed_or_unknown_package_is_an_error(tmp_path):
    entry = next(catalogue.read())
    changelog = tmp_path / entry.package / "tree" / "debian" / "changelog"
    changelog.parent.mkdir(parents=True)
    changelog.write_text(f"{entry.package} (99-1) unstable; urgency=low\n")
    with pytest.raises(UserError, match="is version 99-1, and the catalogue was made from"):
        catalogue.subject(entry, tmp_path, tmp_path)
    with pytest.raises(UserError, match="not among the packages"):
        catalogue.subject(replace(entry, package="other"), tmp_path, tmp_path)


@pytest.mark.parametrize(("line", "message"), [('{"version":2}', "reads version 1, not 2"), ('{"vers', "not an entry")])
def test_a_foreign_line_is_an_error(tmp_path, line, message):
    (tmp_path / "functions.jsonl").write_text(line + "\n")
    with pytest.raises(UserError, match=f"functions.jsonl:1: .*{message}"):
        list(catalogue.read(tmp_path / "functions.jsonl"))
