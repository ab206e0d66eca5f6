"""Programs whose floating-point results change if a call is inlined, or a value found constant, unlike under clang."""

from __future__ import annotations

import random

_NUMBERS = ("0.1", "0.3", "1.1", "-0.7", "3.0", "1e-3", "-0.03")
_DELICATE = ("{} * {} + {}", "{} * {} - {}", "sin({}) + {} + {}", "pow({}, {}) - {}", "exp({}) / ({} + {})")
_SAFE = ("({} + {}) * {}", "{} / ({} + {})", "{} - {} - {}", "({} > {} ? {} : 1.5)")


def _function(number: int, draw: random.Random) -> str:
    """It calls only those of its own group of three, so that some groups hold nothing delicate."""
    values = ["x", "y", f"table{number // 3}[n & 1]", *draw.sample(_NUMBERS, 2)]
    values += [
        f"f{other}({draw.choice(values)}, {draw.choice(_NUMBERS)}, 2)" for other in range(number // 3 * 3, number)
    ]
    lines = []
    for _ in range(draw.randint(1, 3)):
        shape = draw.choice(_DELICATE if draw.random() < 0.25 else _SAFE)
        line = f"{draw.choice('xy')} = {shape.format(*draw.choices(values, k=3))};"
        stored = f"*p = {draw.choice(_NUMBERS)}; if (n > 5) p[1] = x; y = *p; {line}"
        lines.append(draw.choice([line, line, f"for (int i = 0; i < n; i++) {line}", f"if (n & 1) {line}", stored]))
    head = f"{draw.choice(['static ', 'static ', ''])}double f{number}(double x, double y, int n)"
    return f"{head} {{ double *p = table{number // 3}; {' '.join(lines)} return x + y; }}"


def generate(seed: int) -> str:
    draw, groups = random.Random(seed), range(4)
    lines = ["int printf(const char *, ...); double sin(double), exp(double), pow(double, double);"]
    lines += [
        'static void show(double x) { printf("%a\\n", x == x ? x : 0); }'.replace("show", f"show{g}") for g in groups
    ]
    lines += [f"static double table{group}[2] = {{{', '.join(draw.sample(_NUMBERS, 2))}}};" for group in groups]
    lines += [_function(number, draw) for number in range(3 * len(groups))]
    for group in groups:
        calls = (
            f"show{group}(f{number}({draw.choice(_NUMBERS)}, {draw.choice([*_NUMBERS, 'n'])}, {draw.choice('123n')}));"
            for number in draw.choices(range(3 * group, 3 * group + 3), k=5)
        )
        # A main that named it would tie all the groups together.
        lines.append(f"void group{group}(int n) {{ {' '.join(calls)} }}")
    return "\n".join(lines) + "\n"


MAIN = "void group0(int), group1(int), group2(int), group3(int);\n" + (
    "int main(int argc, char **argv) { group0(argc), group1(argc), group2(argc), group3(argc); return 0; }\n"
)
