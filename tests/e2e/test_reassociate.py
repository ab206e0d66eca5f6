"""With `reassociate`, running sums are reordered and nothing else is."""

import pytest

from tests.support.planned import Source, assert_debug_information_is_harmless

PLAN = {"reassociate": True}
SUMS = """
#define F __attribute__((noinline))
#define LOOP for (int i = 0; i < n; i++)
F double dot(int n, double *x, double *y) { double s = 0; LOOP s += x[i] * y[i]; return s; }
F double mixed(int n, double *x, double *y) { double s = y[0]; LOOP { s -= x[i]; s += x[i] * y[i]; } return s; }
F double chosen(int n, double *x, double *y) { double s = 0; LOOP if (x[i] > 0.01) s += x[i]; return s; }
F double stored(int n, double *x, double *y) { LOOP *y += x[i]; return *y; }
F double strided(int n, double *x, double *y) { double s = 0; int k = 0, step = y[0]; LOOP { s += x[k] * y[k]; k += step; } return s; }
F double nested(int n, double *x, double *y) { double s = 0; for (int j = 0; j < n; j++) LOOP s += x[i] * y[j]; return s; }
F float single(int n, float *x) { float s = 0; LOOP s += x[i]; return s; }
"""
DOUBLES = ["dot", "mixed", "chosen", "stored", "strided", "nested"]
MAIN = f"""
int main(void) {{
    double (*volatile all[])(int, double *, double *) = {{{", ".join(DOUBLES)}}}, x[400], y[400];
    for (int f = 0; f < {len(DOUBLES)}; f++)
        for (int n = 0; n < 140; n += 1 + n / 20) {{
            for (int i = 0; i < 400; i++) x[i] = 1.0 / (i + 3), y[i] = 1 + n % 2 + i / 7.0;
            __builtin_printf("%.17g %.17g\\n", all[f](n, x, y), all[f](n, x, x + 5));
        }}
}}
"""
ALL = dict.fromkeys([*DOUBLES, "single"], PLAN)


def test_sums_are_vectorised_and_stay_close(each_clang):
    source = Source(each_clang, SUMS + MAIN).build_all(**ALL)
    code, plain = source.code, each_clang.code(source.plain)
    for name in ALL:
        assert "addp" in code[name] and "addp" not in plain[name], name
    ours, expected = ([float(word) for word in source.output(plain=flag).split()] for flag in (False, True))
    assert ours != expected and ours == pytest.approx(expected, rel=1e-12)


def test_other_arithmetic_and_other_functions_keep_their_order(each_clang):
    text = """float f(int n, float *x, float *y, float d) {
        float s = 0;
        for (int i = 0; i < n; i++) { s += x[i]; y[i] = ((x[i] + 1e8f) - 1e8f + x[i]) / d; }
        return s;
    }
    int main(void) {
        float x[50], y[50], (*volatile call)(int, float *, float *, float) = f;
        for (int i = 0; i < 50; i++) x[i] = 1.0f / (i + 1);
        call(50, x, y, 3);
        for (int i = 0; i < 50; i++) __builtin_printf("%a %a\\n", y[i], single(i, x));
    }"""
    source = Source(each_clang, SUMS + text).build_all(f=PLAN | {"clone": "avx2"})
    assert "ymm" in source.code["f.avx2"]
    source.assert_same_output()


def test_with_a_jam_each_of_the_sums_is_vectorised(each_clang):
    text = """void f(long m, long n, double *a, double *x, double *y) {
        for (long j = 0; j < m; j++) { double s = 0; for (long i = 0; i < n; i++) s += a[j * n + i] * x[i]; y[j] = s; }
    }"""
    source = Source(each_clang, text)
    alone = source.build_all(f=PLAN).code["f"].count("mulpd")
    assert source.build_all(f=PLAN | {"jams": [{"loop": 0, "factor": 4}]}).code["f"].count("mulpd") >= alone + 4


def test_a_sum_that_stays_scalar_adds_its_terms_to_each_other_first(each_clang):
    text = "double f(int n, int *at, double *x) { double s = 0; for (int i = 0; i < n; i++) s -= x[at[i]]; return s; }"
    plan = PLAN | {"loops": [{"loop": 0, "width": 1, "interleave": 1, "unroll": 8}]}
    code = Source(each_clang, text).build_all(f=plan).code["f"]
    assert (code.count("addsd"), code.count("subsd")) == (7, 2)  # the second is the remainder's


def test_what_is_no_plain_sum_is_refused(each_clang):
    bodies = {
        "compensated": "float c = 0; LOOP { float y = x[i] - c, t = s + y; c = (t - s) - y; s = t; }",
        "prefix": "LOOP x[i] = s += x[i];",
        "product": "s = 1; LOOP s *= x[i];",
        "horner": "LOOP s = s * x[0] + x[i];",
        "alternating": "LOOP s = x[i] - s;",
        "exits": "LOOP if ((s += x[i]) > 9) break;",
        "passed": "void g(float); LOOP g(s += x[i]);",
        "watched": "LOOP *(volatile float *)x = s += x[i];",
        "shared": "LOOP *(_Atomic float *)x += x[i];",
        "extended": "long double t = 0; LOOP t += x[i]; s = t;",
        "strict": '{ _Pragma("STDC FENV_ACCESS ON") LOOP s += x[i]; }',
    }
    text = "".join(
        f"float {name}(int n, float *x) {{ float s = 0; {body} return s; }}\n" for name, body in bodies.items()
    )
    Source(each_clang, SUMS + text).assert_refused(PLAN, dict.fromkeys(bodies, "only adds to") | {"strict": "strictfp"})


def test_debug_information(each_clang):
    assert_debug_information_is_harmless(each_clang, SUMS, **ALL)
