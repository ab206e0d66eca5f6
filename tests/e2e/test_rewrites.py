"""The rewrites that find their own loops. Each but `search` is chosen by default, and each gives clang's results."""

import pytest

from ccwrap.core.plan import FunctionPlan, PlanError


def assert_rewritten(project, key, kernels, main, flags=("-O2",), forced=()):
    project.write("a.c", kernels)
    project.write("main.c", main)
    project.lock(main="", **dict.fromkeys(forced, f"{key} = true"))
    found = project.explain(flags[0], "a.c")
    assert [name for name, each in found.items() if key not in each["plan"]] == []
    project.assert_same_results("a.c", "main.c", flags=flags, planned=len(found))


SEARCHES = """
long find(const char *s, long n, char c) { for (long i = 0; i < n; i++) if (s[i] == c) return i; return -1; }
long word(const char *s) { const char *p = s; while (*p && *p != ' ' && *p != ',') p++; return p - s; }
long same(const char *a, const char *b) { long i = 0; while (a[i] && a[i] == b[i]) i++; return i; }
long back(const short *p, short c) { const short *q = p; while (*q != c) q--; return p - q; }
long among(void **p, void **end, void *x) { void **q = p; while (q != end && *q != x) q++; return q - p; }
"""


@pytest.mark.parametrize("flags", [("-O2", "-g"), ("-O3", "-flto=thin")])
def test_a_search_reads_no_page_that_clangs_does_not(each_clang, flags):
    main = """#include <stdio.h>
    #include <string.h>
    #include <sys/mman.h>
    long find(const char *, long, char), word(const char *), same(const char *, const char *);
    long back(const short *, short), among(void **, void **, void *);
    static inline __attribute__((always_inline)) char *fenced(void) {
        char *p = mmap(0, 4 * 4096, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(p + 4096, 2 * 4096, PROT_READ | PROT_WRITE);
        return memset(p + 4096, 'x', 2 * 4096);
    }
    #define CALL(f) (*(typeof(f) *volatile *)&(typeof(f) *){f})
    int main(void) {
        char *a = fenced(), *b = fenced(), *end = a + 8192;
        a[0] = a[1] = end[-1] = 0, b[8191] = 'y';
        for (int n = 1; n < 4300; n += n < 80 ? 1 : 19) {
            printf("%ld %ld %ld ", CALL(find)(end - n, 1 << 20, 0), CALL(find)(end - n, n, 'q'), CALL(word)(end - n));
            printf("%ld %ld ", CALL(same)(a + 99, b + 8192 - n), CALL(same)(end - n, b + 5));
            printf("%ld %ld\\n", CALL(back)((short *)a + n / 2, 0), CALL(among)((void **)end - n / 8, (void **)end, 0));
        }
    }"""
    assert_rewritten(each_clang, "search", SEARCHES, main, flags, ["find", "word", "same", "back", "among"])


def test_only_a_search_that_a_profile_shows_to_be_long_is_rewritten_unasked(project):
    project.write("a.c", SEARCHES)
    calls = "for (int i = 0; i < 99999; i++) sum += find(text, 200, 1) + word(text + 197);"
    start = "long find(const char *, long, char), word(const char *), sum; char text[201] = {[0 ... 199] = 'x'};"
    project.write("main.c", f"{start} int main(void) {{ {calls} }}")
    project.ok("sh", "-c", f"{project.clang} -O2 -fprofile-instr-generate a.c main.c && ./a.out")
    project.ok(f"llvm-profdata-{project.major}", "merge", "default.profraw", "-o", "a.profdata")
    for flags, expected in ([], []), (["-fprofile-instr-use=a.profdata"], ["find"]):
        assert [
            name for name, each in project.explain("-O2", *flags, "a.c").items() if "search" in each["plan"]
        ] == expected


def test_extremes_keep_ties_zeros_and_nans(each_clang):
    kernels = """
    int first(const float *x, int n, float *m) { float b = *m; int at = -1; for (int i = 0; i < n; i++) if (x[i] > b) b = x[i], at = i; *m = b; return at; }
    int last(const float *x, int n, float *m) { float b = *m; int at = -1; for (int i = 0; i < n; i++) if (x[i] <= b) b = x[i], at = i; *m = b; return at; }
    int value(const float *x, int n, float *m) { float b = *m; for (int i = 0; i < n; i++) b = x[i] > b ? x[i] : b; *m = b; return 0; }
    int whole(const int *x, int n, int *m) { int b = *m, at = -1; for (int i = 0; i < n; i++) if (x[i] >= b) b = x[i], at = i; *m = b; return at; }
    """
    main = """#include <math.h>
    #include <stdio.h>
    typedef int Kernel(const float *, int, float *);
    Kernel first, last, value;
    int whole(const int *, int, int *);
    int main(void) {
        float x[300], m;
        int k[300], best;
        for (unsigned round = 0, s = 1; round < 600; round++) {
            for (int i = 0; i < 300; i++) k[i] = (s = s * 69069 + 1) >> 29, x[i] = (float[]){0., -0., NAN, -1, -1, -2, -2, round % 3}[k[i]];
            for (Kernel **f = (Kernel *[]){first, last, value, 0}; *f; f++) {
                m = (float[]){-5, NAN, 9, 0., -0.}[round % 5];
                printf("%d ", (*f)(x, round / 2, &m));
                printf("%a ", m);
            }
            best = round % 9, printf("%d\\n", whole(k, round / 2, &best));
        }
    }"""
    assert_rewritten(each_clang, "extremes", kernels, main)


def test_conversions_keep_ties_modes_and_errno(each_clang):
    kernels = "#include <math.h>\n" + "".join(
        f"void by_{name}(long *y, const double *x, int n) {{ for (int i = 0; i < n; i++) y[i] = {name}(x[i]); }}\n"
        for name in ("lrint", "llrintf", "lround", "lroundf")
    )
    main = """#include <errno.h>
    #include <fenv.h>
    #include <math.h>
    #include <stdio.h>
    typedef void Kernel(long *, const double *, int);
    Kernel by_lrint, by_llrintf, by_lround, by_lroundf;
    double x[] = {.5, -.5, 1.5, 2.5, -2.5, .49999999999999994, .49999997, 4503599627370495.5, 8388607.5, -0., 0x1p62, -0x1p63, 0x1p63, 1e30, NAN, -INFINITY};
    int main(void) {
        long y[16];
        for (int mode = 0; mode < 4; mode++)
            for (Kernel **f = (Kernel *[]){by_lrint, by_llrintf, by_lround, by_lroundf, 0}; *f; f++) {
                fesetround(mode << 10), errno = 0, (*f)(y, x, 16);
                for (int i = 0, error = errno; i < 16; i++) printf("%ld %d ", y[i], error);
            }
    }"""
    assert_rewritten(each_clang, "convert", kernels, main)


OVERLAPS = """#include <stdio.h>
void f(float *, float *, int, int);
int main(void) {
    float v[400];
    for (int gap = -20; gap < 200; gap++)
        for (int width = 0; width < 6; width++) {
            double sum = 0;
            for (int i = 0; i < 400; i++) v[i] = i % 13 * .37f;
            f(v + 30, v + 30 + gap, 25, width);
            for (int i = 0; i < 400; i++) sum = sum * .99 + v[i];
            printf("%a ", sum);
        }
}"""


def test_packed_stores_keep_their_results_at_any_overlap(each_clang):
    body = "".join(f"y[4 * i + {c}] += x[4 * i + {c}] * k;" for c in range(4))
    kernel = f"void f(float *y, float *x, int n, int k) {{ for (int i = 0; i < n; i++) {{ {body} }} }}"
    assert_rewritten(each_clang, "pack", kernel, OVERLAPS)


def test_each_count_of_channels_keeps_its_results(each_clang):
    nest = "for (int i = 0; i < n; i++) for (int c = 0; c < w; c++) y[i * w + c] = x[i * w + c] * .3f + x[c];"
    each_clang.write("a.c", f"void f(float *y, float *x, int n, int w) {{ {nest} }}")
    each_clang.write("main.c", OVERLAPS)
    for value in "records", "all":
        each_clang.lock(main="", f=f'counts = "{value}"')
        each_clang.assert_same_results("a.c", "main.c")


def test_flags_and_pragmas_keep_their_say(project):
    project.write("a.c", SEARCHES.replace("{ for (long", '{ _Pragma("nounroll") for (long'))
    project.lock(find="search = true", word="search = true")
    assert "no loop that only searches" in project.explain("-O2", "a.c")["find"]["reasons"][0]
    assert "turn vectorising off" in project.explain("-O2", "-fno-vectorize", "a.c")["word"]["reasons"][0]


@pytest.mark.parametrize(("data", "words"), [({"pack": 1}, "true or false"), ({"counts": 4}, "'records' or 'all'")])
def test_a_wrong_value_is_named(data, words):
    with pytest.raises(PlanError, match=words):
        FunctionPlan.from_data(data)
