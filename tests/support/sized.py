"""Sources for the tests of plans for size, and a way to force a plan on one."""

from pathlib import Path

from ccwrap.core import toolchain
from ccwrap.core.plan import SizePlan
from ccwrap.driver.unit import Unit
from tests.support import cross

LIBRARY = """
int printf(const char *, ...);
struct grid { int rows, columns, *cells; unsigned char flags[16]; };
__attribute__((noinline)) int note(int a, int b) { return printf("%d %d\\n", a, b), a ^ b; }
static int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }
int blur(struct grid *g, int *out, int weight) {
    int total = 0;
    for (int r = 1; r + 1 < g->rows; r++)
        for (int c = 1; c + 1 < g->columns; c++) {
            int *p = g->cells + r * g->columns + c;
            int sum = p[-1] + p[1] + p[-g->columns] + p[g->columns] + weight * *p;
            out[r * g->columns + c] = clamp(sum / 5, -1000, 70000);
            if (g->flags[c & 15] > 200) total += note(r + 4000, clamp(sum, 0, 90000));
        }
    return total;
}
int scan(const char *text, struct grid *g) {
    int depth = 0, count = 0;
    for (int i = 0; text[i]; i++) switch (text[i]) {
        case '(': depth += note(i, 123456) & 3; break;
        case ')': depth -= note(i, 654321) & 1; break;
        case '+': g->cells[count++ & 63] += depth; break;
        case '*': g->cells[count++ & 63] *= note(depth, 123456) & 7; break;
        case ',': g->flags[i & 15] = clamp(depth * 90, 0, 255); break;
        case '-': count = note(count, g->rows) & 31; break;
    }
    return note(depth, count);
}
float spread(const int *v, int n) {
    float mean = 0, most = 0;
    for (int i = 0; i < n; i++) mean += (float)v[i] / n;
    for (int i = 0; i < n; i++) if (v[i] - mean > most) most = v[i] - mean, note(i, 123456);
    return most;
}
"""
MAIN = """
int printf(const char *, ...);
struct grid { int rows, columns, *cells; unsigned char flags[16]; };
int blur(struct grid *, int *, int), scan(const char *, struct grid *);
float spread(const int *, int);
static int cells[64], out[64];
static struct grid g = {8, 8, cells};
int main(int argc, char **argv) {
    for (int i = 0; i < 64; i++) cells[i] = i * i * argc % 97;
    printf("%d ", scan("(((+,*)+,-(,,+*))", &g));
    printf("%d ", blur(&g, out, 3));
    printf("%a\\n", spread(out, 64));
    return 0;
}
"""


def recompiler_of(project, text, *flags, machine="x86-64", name="case.c"):
    flags = ["-Oz", *cross.FLAGS[machine], *flags]
    return Unit(toolchain.find(project.clang, False, ""), project.write(name, text), flags).recompiler()


def forced(recompiler, recipe="", file=""):
    return recompiler.compile(SizePlan(dict.fromkeys(recompiler.units, tuple(recipe.split())), tuple(file.split())))


def output(project, made, machine="x86-64", *others):
    status, printed = cross.run(project.clang, machine, project.write("made.o", made), *others)
    assert status == 0 and printed
    return printed


def linked_output(run, compiler, machine, folder, *arguments):
    """The image that this compiler's own link makes, and what it prints. `run` runs a command in `folder`."""
    flags, runner, inputs = [*cross.FLAGS[machine], "-w", "-fuse-ld=lld"], [], []
    if machine != "x86-64":
        runtime = folder / f"runtime-{machine}.o"
        if not runtime.exists():
            own = ["-O1", "-w", "-ffreestanding", "-fomit-frame-pointer", *cross.FLAGS[machine]]
            run("clang-19", *own, "-c", Path(cross.__file__).with_name("cross_runtime.c"), "-o", runtime)
        inputs = [runtime, "-nostdlib", "-static", *[cross.ARM_LIBRARY] * machine.startswith("cortex")]
        runner = ["qemu-arm" if machine.startswith("cortex") else f"qemu-{machine}"]
    run(compiler, *flags, *arguments, *inputs, "-Wl,--gc-sections", "-o", "image")
    return (folder / "image").read_bytes(), run(*runner, folder / "image")
