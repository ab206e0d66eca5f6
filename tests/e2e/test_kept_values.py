"""What a program may rely on although LLVM need not keep it: wrapped conversions, narrowed bounds and constant time."""

import pytest

from tests.support.planned import Source

JAM = {"jams": [{"loop": 0, "factor": 8, "vector": True}]}


@pytest.mark.parametrize("kind", ["short", "unsigned short", "signed char", "unsigned char", "unsigned"])
def test_a_float_that_does_not_fit_wraps_as_in_clangs_scalar_code(each_clang, kind):
    text = f"""__attribute__((noinline)) void fir({kind} *o, const float *x, const float *h, int n, int m) {{
        for (int i = 0; i < n; i++) {{ float s = 0; for (int k = 0; k < m; k++) s += x[i + k] * h[k]; o[i] = s; }}
    }}
    float x[80], h[8] = {{40000}}; {kind} o[64];
    int main(int argc, char **argv) {{
        for (int i = 0; i < 80; i++) x[i] = (i - 30) * (i % 3 ? 1 : 9000);
        fir(o, x, h, 60 + argc, 7 + argc);
        for (int i = 0; i < 61; i++) __builtin_printf("%d ", o[i]);
    }}"""
    source = Source(each_clang, text)
    for plan in JAM, JAM | {"clone": "avx2"}:
        source.build_all(fir=plan).assert_same_output()


BOUNDS = {
    "masked": ("x & 0xffff", "43 - 65536"),
    "narrowed": ("(unsigned char)x", "200 + 256"),
    "signed": ("(short)x", "43 + 65536"),
    "remainder": ("(int)((unsigned)x % 1024)", "43 - 1024"),
    "shifted": ("(int)((unsigned)x >> 26)", "-1"),
    "wrapping": ("(int)((unsigned)x - 0x7ffffff0u)", "0x80000010"),
}


def test_a_tiled_nest_keeps_a_bound_that_is_narrowed_or_wraps(each_clang):
    text = "unsigned a[1024][1024], b[1024][1024];"
    for name, (bound, _) in BOUNDS.items():
        text += f"""__attribute__((noinline)) void {name}_(int x) {{
            unsigned sum = 0;
            for (int i = 0; i < ({bound}); i++) {{
                unsigned start = sum;
                for (int j = 0; j < ({bound}); j++) sum += a[j][i], b[j][i] = start;
            }}
        }}"""
    calls = "".join(f"{name}_((int)({given}) * argc), show();" for name, (_, given) in BOUNDS.items())
    text += f"""void show(void) {{ __builtin_printf("%u ", b[30][30]); b[30][30] = 0; }}
    int main(int argc, char **argv) {{ for (int i = 0; i < 65536; i++) a[i >> 8][i & 255] = 1; {calls} }}"""
    source = Source(each_clang, text).build_all(**{f"{name}_": {"tile": [16]} for name in BOUNDS})
    assert source.assert_same_output().split() == [str(30 * size) for size in (43, 200, 43, 43, 63, 32)]


def test_a_nest_that_computes_a_narrowed_bound_is_not_tiled(each_clang):
    text = """unsigned a[1024][1024], b[1024][1024];
    void f(int n) { for (int i = 0; i < n; i++) for (int j = 0; j < (BOUND); j++) b[j][i] += a[j][i]; }"""
    Source(each_clang, text, "-DBOUND=i + 1").build_all(f={"tile": [16]})
    Source(each_clang, text, "-DBOUND=(short)(i + n)").assert_refused({"tile": [16]}, {"f": "Polly cannot model"})


@pytest.mark.parametrize("test", ["i == secret", "i + 1 != secret"])
def test_a_masked_scan_does_as_much_work_whatever_the_secret(project, test):
    text = f"""__attribute__((noinline)) void scan(long *out, const long *table, int n, int w, long secret) {{
        for (int i = 0; i < n; i++) for (int j = 0; j < w; j++) out[j] |= table[i * w + j] & -(long)({test});
    }}
    long out[32], table[32 * 32];
    int main(int argc, char **argv) {{ scan(out, table, 30 + argc, 30 + argc, (*argv[1] - 'a') * 12 + 1); }}"""
    source = Source(project, text).build_all(scan={"jams": [{"loop": 0, "factor": 4}], "clone": "avx2-alone"})
    project.ok(project.clang, project.write("a.o", source.object), "-static", "-o", "program")

    def blocks(secret):
        project.ok("qemu-x86_64", "-cpu", "Haswell", "-d", "exec,nochain", "-D", "trace", "./program", secret)
        return project.read("trace").count(b" scan.avx2")

    counts = [blocks(secret) for secret in "abc"]
    assert max(counts) == min(counts) > 0
