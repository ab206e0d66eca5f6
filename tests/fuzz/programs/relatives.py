"""Programs as firmware has them: near copies of functions and of cases, small helpers, tables and many live values.

All arithmetic is unsigned and every subscript is masked, so each has one right result.
"""

from __future__ import annotations

import random
import re

_HEAD = """int printf(const char *, ...);
typedef unsigned u;
struct unit { u a, b; unsigned char c, d; short e, f; u g[8]; };
struct unit units[4];
u first[8], second[8];
static u third[8], sum;
volatile u port0, port1;
__attribute__((noinline)) u mix(u x, u y) { return sum = sum * 31 + (x ^ y << 3), sum >> 7; }
__attribute__((noinline)) u fold(u x, u y) { return sum = sum * 17 + x - y, x + 5; }
__attribute__((noinline)) u many(u a, u b, u c, u d, u e, u f, u g, u h, u i) { return mix(a + c * e - g, b ^ d ^ f * h + i); }
"""
# What the relatives of one pattern may differ in.
_HOLES = {
    "N": ("0", "1", "2", "7", "255", "4096", "0x12345678u", "0xfffffff0u"),
    "S": ("1", "3", "8", "31"),
    "D": ("3", "7", "10", "16"),
    "A": ("first", "second", "third", "units[1].g"),
    "F": ("mix", "fold"),
    "W": ("a", "b", "g[3]"),
    "B": ("c", "d"),
    "H": ("e", "f"),
    "V": ("port0", "port1"),
}
_TABLES = {
    "int": (-128, 127),
    "u": (0, 255),
    "long long": (-30000, 30000),
    "short": (0, 200),
    "unsigned short": (0, 300),
}


class _Writer:
    def __init__(self, seed: int) -> None:
        self.draw = random.Random(seed)
        self.helpers: list[str] = []
        self.tables = 0

    def value(self, depth: int = 2) -> str:
        pick = self.draw.choice
        if not depth:
            return pick(["x", "y", "z", "x", "$N", "p->$W", "p->$B", "(u)p->$H", "$A[y & 7]"])
        a, b = self.value(depth - 1), self.value(depth - 1)
        forms = [f"({a} {pick('+-^|&*')} {b})"] * 3 + [f"({a} >> $S)", f"({a} / $D)", f"({a} < {b} ? {a} : $N)"]
        forms += [f"(u)table{self.draw.randrange(self.tables)}[{a} & 15]"]
        forms += [f"{name}({a}, {pick([b, '$N'])})" for name in self.helpers[-2:]]
        return f"(u){pick(forms)}"

    def statement(self, depth: int = 1) -> str:
        value, variable = self.value, self.draw.choice("xyz")
        forms = [
            lambda: f"{variable} = {value()};",
            lambda: f"{variable} += $F({value(1)}, $N);",
            lambda: f"p->$W = {value(1)}, p->$H = x & 255;",
            lambda: f"$A[z & 7] ^= {value(1)};",
            lambda: f"$V = {value(1)}, {variable} += $V;",
            lambda: f"z = many(x, y, $N, z, p->a, $N, p->b, x + y, {value(1)});",
            self.crowd,
            lambda: f"if ({value(1)} > $N) {{ {self.statement(0)} }} else {{ {self.statement(0)} }}",
            lambda: f"if (x == $N) return $F(y, {value(1)});",
            lambda: f"for (u i = 0; i < (y & 3) + $S; i++) {{ {self.statement(0)} }}",
            self.switch,
        ]
        return self.draw.choice(forms if depth else forms[:6])()

    def crowd(self) -> str:
        """Values that live across calls."""
        count = self.draw.randint(1, 14)
        made = " ".join(f"u v{n} = $F(x + {n}, y);" for n in range(count))
        return f"{{ {made} z += {' ^ '.join(f'v{n} * v{(n + 1) % count}' for n in range(count))}; }}"

    def switch(self) -> str:
        pattern = self.draw.choice(
            [f"{self.statement(0)} {self.statement(0)} break;", "z = $N; break;", "return $F(y, $N);"]
        )
        return f"switch (x & 7) {{ {' '.join(f'case {n}: {self.filled(pattern, 1)}' for n in range(6))} }}"

    def filled(self, pattern: str, chance: float, seed: int = 0) -> str:
        """Each hole differs from its relatives' by this chance."""
        common = random.Random(seed)

        def fill(hole: re.Match[str]) -> str:
            usual = common.choice(_HOLES[hole[1]])
            return self.draw.choice(_HOLES[hole[1]]) if self.draw.random() < chance else usual

        return re.sub(r"\$(\w)", fill, pattern)

    def program(self) -> str:
        draw, parts, entries = self.draw, [_HEAD], []
        for self.tables, (kind, limits) in enumerate(draw.sample(sorted(_TABLES.items()), 3), 1):
            numbers = ", ".join(str(draw.randint(*limits)) for _ in range(16))
            parts.append(f"static const {kind} table{self.tables - 1}[16] = {{{numbers}}};")
        for number in range(draw.randint(3, 6)):
            # It changes nothing, since the order of two calls in one expression is not defined.
            body = f"struct unit *p = units; u z = x - y; if (y == $N) return {self.value(1)}; return {self.value()};"
            parts.append(
                f"{draw.choice(['static ', 'static ', ''])}u helper{number}(u x, u y) {{ {self.filled(body, 1)} }}"
            )
            self.helpers = [*draw.sample(self.helpers, len(self.helpers)), f"helper{number}"]
        for family in range(draw.randint(3, 5)):
            self.helpers = draw.sample(self.helpers, len(self.helpers))
            statements = " ".join(self.statement() for _ in range(draw.randint(1, 4)))
            pattern, chance = (
                f"u z = y * $D; {statements} return {draw.choice(['x + y + z', '$F(x ^ y, z)'])};",
                draw.random() / 4,
            )
            for member in range(draw.randint(1, 4)):
                entries.append(name := f"relative{family}_{member}")
                head = f"{draw.choice(['static ', ''])}u {name}(struct unit *p, u x, u y)"
                parts.append(f"{head} {{ {self.filled(pattern, chance, family)} }}")
        through = draw.sample(entries, len(entries) // 2 + 1)
        direct = " ".join(
            f"total += {n}(units + 1, i, total); total ^= {n}(units, 7, i);" for n in entries if n not in through
        )
        parts.append(f"""u (*volatile all[])(struct unit *, u, u) = {{{", ".join(through)}}};
int main(int argc, char **argv) {{
    for (u i = 0, total = argc; i < 40; i++) {{
        for (u k = 0; k < {len(through)}; k++) total = total * 3 + all[k](units + (i & 3), i & 1 ? total : i / 2, i * 9 + k);
        {direct}
        printf("%x %x %x %d\\n", total, sum, first[i & 7] + second[i & 7] + third[i & 7], all[0] == all[i % {len(through)}]);
    }}
    return 0;
}}""")
        return "\n".join(parts) + "\n"


def generate(seed: int) -> str:
    return _Writer(seed).program()
