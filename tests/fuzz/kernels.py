"""Random kernels for driver.c. Each is made from a list of choices, in which 0 is always the simplest."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from tests.fuzz import idioms

_T = TypeVar("_T")
_CHOICES = 64  # more than a kernel makes
_SIZES = {"float": 4, "double": 8, "int": 4, "unsigned": 4, "long long": 8, "unsigned long long": 8}
_SIZES |= {"short": 2, "unsigned short": 2, "signed char": 1, "unsigned char": 1}
_COUNTERS = ("int", "int", "long", "long", "unsigned", "unsigned long", "short", "unsigned char")
# N is a size from 0 to 33, and X the same number with anything in its upper half.
_BOUNDS = (
    *["N"] * 5, "(X & 0xffff)", "(X & 63)", "(unsigned char)X", "(signed char)X", "(short)X", "(int)((unsigned)X % 64)",
    "(int)((unsigned)X << 20 >> 20)", "(int)((unsigned)X - ((unsigned)X & 0xffff0000))", "(N - 3)", "24", "7",
)  # fmt: skip
_PRELUDE = """#ifdef __cplusplus
template <class T> struct View { T *at; T &operator[](long i) const { return at[i]; } };
#define VIEW(name) View<T> name{(T *)p##name}
extern "C" {
#else
#define VIEW(name) T *name = (T *)p##name
#endif
#define ROWS(name) ((T (*)[40])p##name)
extern void *seen;
extern const float quiet;
void note(int), enter(void);
struct entry { void (*run)(int, int, int, int, long, long, void *, void *, void *); int size, is_real, is_apart, enters; };
"""
_END = "#ifdef __cplusplus\n}\n#endif\n"


@dataclass(frozen=True)
class Case:
    """One kernel, or for size two that are nearly the same."""

    name: str
    choices: tuple[int, ...]
    idioms: tuple[str, ...] = ()  # it is one of these, or else a nest

    @classmethod
    def drawn(cls, name: str, draw: random.Random, idioms: Sequence[str] = ()) -> Case:
        return cls(name, tuple(draw.randrange(1, 1 << 16) for _ in range(_CHOICES)), tuple(idioms))


@dataclass(frozen=True)
class Kernel:
    name: str
    element: str
    body: str
    is_apart: bool = False  # its arrays never overlap
    qualifier: str = ""
    enters: bool = False  # a function of the driver's sets the floating-point mode for it

    @property
    def text(self) -> str:
        arrays = ", ".join(f"void *{self.qualifier}p{name}" for name in "abc")
        head = f"void {self.name}(int n, int m, int x, int y, long s, long t, {arrays})"
        return f"{head} {{\n  typedef {self.element} T; VIEW(a); VIEW(b); VIEW(c);{' enter();' * self.enters}\n{self.body}\n}}\n"

    @property
    def entry(self) -> str:
        return f"{{{self.name}, {_SIZES[self.element]}, {self.element in ('float', 'double'):d}, {self.is_apart:d}, {self.enters:d}}}"


class _Maker:
    def __init__(self, case: Case, has_library: bool, is_gated: bool) -> None:
        self._choices, self._has_library, self.is_gated = iter(case.choices), has_library, is_gated
        self.element = self.pick(["float", "double", "float", *_SIZES])
        self.is_real = self.element in ("float", "double")
        self.counter = self.pick(_COUNTERS)
        self.is_affine = self.pick([True, False])  # so that Polly and the jam's checks can follow it
        self.depth = self.pick([2, 2, 2, 1, 3])
        self.has_grid = self.pick([False, False, False, True])

    @property
    def wide(self) -> str:
        return "T" if self.is_real else "unsigned long long" if _SIZES[self.element] == 8 else "unsigned"

    def pick(self, options: Sequence[_T]) -> _T:
        return options[next(self._choices, 0) % len(options)]

    def loop(self, name: str, size: str, masked: str, outer: str = "") -> str:
        """Up to the start of its body, in which `name` lies from 0 to 34."""
        bound = self.pick(_BOUNDS).replace("N", size).replace("X", masked)
        if "- 3" in bound and self.counter.startswith("unsigned"):
            bound = size
        forms = [*["I V = 0; V < B; V++) {"] * 5, "I V = 1; V <= B; V++) {", "I V = B; V > 0; V--) {"]
        forms += ["I V = 0; V < B; V += 2) {", "long V0 = -B; V0 < 0; V0++) { I V = V0 + B;"]
        if outer:
            forms += [f"I V = 0; V < {outer}; V++) {{", f"I V = {outer}; V < B; V++) {{"]
        if "- 3" not in bound:
            forms += ["I V = 0; V != B; V++) {"]
        if "- 3" not in bound and not self.is_affine:
            for kind, start in ("unsigned char", "250"), ("unsigned", "0x7ffffff8u"), ("unsigned", "0xfffffff8u"):
                test = f"V0 != ({kind})({start} + B)"
                forms += [f"{kind} V0 = {start}; {test}; V0++) {{ I V = ({kind})(V0 - {start});"]
        return "for (" + self.pick(forms).replace("V", name).replace("B", bound)

    def place(self, arrays: str, is_inner: bool) -> str:
        array = self.pick(arrays)
        forms = ["A[i]", "A[i]", "A[i + 1]", "A[2 * i]", "A[(long)i * s]", "A[40 - (long)i]", "ROWS(A)[i][3]"]
        odd = ["A[0]", "A[i & 3]", "A[(long)i < 1 ? 0 : (long)i - 1]"]
        if is_inner and self.depth > 1:
            forms = ["ROWS(A)[j][i]", "ROWS(A)[i][j]", "A[j]", "A[i + j]", "A[(long)i * s + (long)j]", "A[j * n + i]"]
            forms += ["A[(long)j * t + (long)i]", "A[i * m + j]", "ROWS(A)[i + 1][j + 1]"]
            forms += ["ROWS(A)[k][j]", "ROWS(A)[i][k]", "A[i + j + k]"] * 2 * (self.depth > 2)
            forms += ["grid[j][i]", "grid[i][j]"] * 2 * self.has_grid
            odd = ["A[(long)i * s + (long)j * t]", "A[i * j]", "A[(unsigned char)(i * 9 + j)]", "A[(i + j) & 7]"]
            odd += ["A[(int)(i + j) < 2 ? 2 : (int)(i + j) > m ? m : (int)(i + j)]"]
        return self.pick(forms if self.is_affine else forms + odd).replace("A", array)

    def statement(self) -> str:
        """Integers are computed in the unsigned W, so that nothing overflows."""
        u, v, target = self.place("ab", True), self.place("bac", True), self.place("c", True)
        forms = [
            f"sum = (T)((W)sum + (W){u} * (W){v});",
            f"{target} = (T)((W){target} + (W){u} * (W)first);",
            f"{target} = (T)((W){u} - (W){v});",
            f"sum = (T)((W)sum + (W){u}); {target} = first;",
            f"sum = (T)((W)(sum / 2) + (W){u});",
            f"sum = {u} > sum ? {u} : sum;",
            f"count += {u} > {v};",
            f"if ({u} != 0) sum = (T)((W)sum + (W){v} / (W){u});",
            f"if ({u} != 0) {target} = (T)((W){v} / (W){u});",
            f"if ({u} > {v}) {target} = first; else count++;",
            f"{target} = (T)((W){target} + (W)((long)i == m ? {u} : 0));",
            f"if ((long)i + 2 < n) {target} = {u};",
        ]
        if not self.is_real:
            forms += [f"{target} = (T)(({u} >> 3) ^ (W){v} << (i & 7));", f"count += __builtin_popcount({u});"]
            forms += [f"{{ W w = (W){u} + (W){v}; {target} = (T)(w > 200 ? 200 : w); }}"]
        else:
            forms += [
                f"{target} = (((i & 1) ? (T).1 : (T).3) * (T).7 + (T).9) * {u};",
                f"sum += (T){'ij'[self.depth > 1]} * (T).1 * {u};",
            ]
            forms += [f"sum = (sum + {u}) / ({v} * {v} + 1);"]
        if self.is_real and self.is_gated:  # only clang's own code gets these right in every mode
            forms += [f"{target} -= first * {u};", f"{target} = {u} - (T).3 * {v};"]
            forms += [f"{{ T w = {u} == 0 ? quiet : {u}; if (w > {v}) {target} = first; }}"]
        if self.is_real and self._has_library:
            suffix = "f" * (self.element == "float")
            forms += [f"{target} = __builtin_{name}{suffix}({u} * 5);" for name in ("round", "floor", "rint")]
            forms += [f"if ({u} >= 0) sum += __builtin_sqrt{suffix}({u});"]
            forms += [f"{target} = __builtin_fmax{suffix}({u}, 1);"]
        return self.pick(forms)

    def tail(self) -> str:
        target = self.place("c", False)
        forms = [f"{target} = sum;", f"{target} = sum;", f"{target} = (T)((W){target} + (W)sum);", ""]
        forms += [f"{target} = (T)count;", "total = (T)((W)(total / 2) + (W)sum);"]
        forms += [f"if (sum > first) {target} = sum; else total = (T)((W)total + (W)sum);"]
        return self.pick(forms)

    def nest(self) -> str:
        lines = [f"typedef {self.wide} W; typedef {self.counter} I; T total = 0;"]
        if self.has_grid:
            lines += [
                "T grid[36][64]; for (int i = 0; i < 36; i++) for (int j = 0; j < 36; j++) grid[i][j] = b[i + j];"
            ]
        lines += [self.loop("i", "n", "x")]
        lines += [f"  T first = {self.pick(['3', self.place('ab', False), 'total'])};"]
        lines += [f"  T sum = {self.pick(['0', '0', 'first'])}; unsigned count = 0;"]
        inner = [self.loop("j", "m", "y", "i"), self.loop("k", "n", "x")][: self.depth - 1]
        statements = [self.statement() for _ in range(self.pick([1, 1, 1, 2]))]
        lines += [f"  {head}" for head in inner] + [f"    {each}" for each in statements] + ["  " + "}" * len(inner)]
        lines += [f"  {self.tail()}", "}", "a[0] = total;"]
        if self.has_grid:
            lines += ["a[1] = grid[n][m];"]
        return "\n".join(f"  {line}" for line in lines)

    def narrowing(self) -> str:
        """A sum of floats that does not fit the integer type that it is converted to. Clang keeps it scalar."""
        narrow = self.pick(["short", "unsigned char", "unsigned short", "signed char", "unsigned"])
        return f"""  for (int i = 0; i < n; i++) {{
    T sum = 0;
    for (int j = 0; j < m; j++) sum += a[i + j] * b[j];
    c[i] = ({narrow})(sum * 90);
  }}"""

    def widening(self) -> str:
        """An unsigned sum that is often 0, converted to floating point."""
        return """  for (int i = 0; i < n; i++) {
    unsigned sum = 0;
    for (int j = 0; j < m; j++) sum = sum * 3 + (a[i + j] > 40);
    c[i] = sum;
  }"""

    def plain_nest(self) -> str:
        """One that Polly can follow, which few of the others are."""
        self.depth, self.is_affine = self.pick([2, 2, 2, 3]), True
        self.counter = self.pick(["int", "long", "int", "long", "unsigned"])
        heads = [self.loop("i", "n", "x"), self.loop("j", "m", "y", "i"), self.loop("k", "n", "x")][: self.depth]
        indices = ["i", "j", "j + 1", "i + 1", *"kk" * (self.depth > 2)]
        target = self.pick(["ROWS(c)[i][j]", "ROWS(c)[j][i]", "c[i]", "c[j]", "ROWS(c)[i + 1][j + 1]"])
        u, v = (f"ROWS({self.pick(each)})[{self.pick(indices)}][{self.pick(indices)}]" for each in ("a", "bbac"))
        value = self.pick([f"(W){target} + (W){u} * (W){v}", f"(W){u} - (W){v}", f"(W){target} / 2 + (W){u}"])
        lines = [
            f"typedef {self.wide} W; typedef {self.counter} I;",
            *heads,
            f"{target} = (T)({value});",
            "}" * self.depth,
        ]
        return "\n".join(f"  {line}" for line in lines)


def kernels_of(case: Case, for_size: bool, is_gated: bool) -> list[Kernel]:
    enters = is_gated and case.choices[-1] % 3 == 1
    return [replace(each, enters=enters) for each in _kernels_of(case, for_size, is_gated)]


def _kernels_of(case: Case, for_size: bool, is_gated: bool) -> list[Kernel]:
    maker = _Maker(case, not for_size, is_gated)
    kind, is_apart = maker.pick(range(16)), maker.pick([False, False, True])
    if case.idioms:
        body = idioms.BODIES[maker.pick(case.idioms)](maker)
        return [Kernel(case.name, maker.element, f"  typedef {maker.wide} W;\n{body}")]
    if kind == 15 and maker.is_real and not for_size:
        return [Kernel(case.name, maker.element, maker.narrowing(), True)]
    if kind == 14 and maker.is_real and not for_size:
        return [Kernel(case.name, maker.element, maker.widening(), True)]
    name, twin = case.name, f"{case.name}_twin"
    body = maker.plain_nest() if 10 <= kind < 14 and not for_size else maker.nest()
    qualifier = "__restrict " * is_apart
    if not for_size or kind < 8:
        return [Kernel(name, maker.element, body, is_apart, qualifier)]
    if kind < 10:  # they differ only in what may alias
        read = "note(m); *(U *)pc = 0; int v = (int)a[0]; note(5); note(2); note(3); note(v); note(n);"
        same, other = (f"  typedef {each} U; {read}" for each in ("T", "unsigned long"))
        return [Kernel(name, "int", other, True), Kernel(twin, "int", same)]
    ends = ["", "", "seen = (void *)SELF;", "seen = (void *)SELF;", "note(SALT);", f"seen = (void *){name};"][kind - 10]
    return [
        Kernel(each, maker.element, f"{body}\n  {ends.replace('SELF', each).replace('SALT', str(salt))}")
        for salt, each in enumerate([name, twin])
    ]


def source(kernels: Sequence[Kernel]) -> str:
    table = ",\n".join(kernel.entry for kernel in kernels)
    texts = "\n".join(kernel.text for kernel in kernels)
    declared = "extern const struct entry table[];"
    return f"{_PRELUDE}\n{texts}\n{declared}\nconst struct entry table[] = {{\n{table}, {{0}}}};\n{_END}"
