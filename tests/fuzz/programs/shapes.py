"""Random nests in the shapes of real code: fields, row tables, bumped pointers, triangles, edges and skips."""

from __future__ import annotations

import random


def checksum(before: int) -> str:
    """C that sums the memory around the three arrays, and resets the numbers that have run away."""
    return """        unsigned long long sum = 0;
        for (int k = 0; k < 3; k++)
            for (int i = start[k] - BEFORE; i < start[k] + 3000; i++) {
                unsigned long long bits = 0;
                if (memory[i] == memory[i]) memcpy(&bits, memory + i, sizeof(T));
                sum = sum * 31 + bits + (bits >> 32);
                if ((T)0.5 != 0 && !(memory[i] < 99 && memory[i] > -99)) memory[i] = (T)(i % 50) / 7;
            }
""".replace("BEFORE", str(before))


_HEAD = """#include <errno.h>
#include <stdio.h>
#include <string.h>
typedef {element} T;
typedef {index} I;
struct view {{ I rows, cols, stride; T *data, **row; }};
static unsigned long long state = {seed};
static int draw(int below) {{ return (int)((state = state * 6364136223846793005u + 1) >> 33) % below; }}
static inline long clamp(long v, long low, long high) {{ return v < low ? low : v > high ? high : v; }}
static inline int least(int x, int y) {{ return x < y ? x : y; }}
static inline int most(int x, int y) {{ return x > y ? x : y; }}
double sqrt(double);
"""
_MAIN = (
    """
enum { CELLS = 1 << 15, ROWS = 48 };
static T memory[CELLS];
int main(void) {
    static const int extents[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 37};
    void (*volatile run)(struct view *, struct view *, struct view *, I, T) = kernel;
    for (int i = 0; i < CELLS; i++) memory[i] = (T)draw(100) / 3;
    for (int round = 0; round < 400; round++) {
        int n = extents[draw(16)], m = draw(3) ? extents[draw(16)] : n, spread = draw(5), start[3];
        int strides[] = {m, m, n, m + n, 2 * m, m + 1, most(m - 1, 0), 0, 1, 2, 40, 41}, s = strides[draw(12)];
        int near[] = {0, 1, -1, n, m, -m, m - 1, n * s, n * s - 1, (n - 1) * s + m - 1, s + m, draw(2600) - 1300};
        struct view views[3];
        T *tables[3][ROWS];
        for (int k = 0; k < 3; k++) {
            start[k] = 8000 + (spread >= 2 || spread == k ? 8000 * k : near[draw(12)]);
            views[k] = (struct view){n, m, draw(8) ? s : strides[draw(5)], memory + start[k], tables[k] + 4};
            for (int i = 0; i < ROWS; i++) tables[k][i] = memory + start[k] + (i - 4) * (int)views[k].stride;
            if (!draw(5)) tables[k][4 + draw(n + 1)] = memory + start[draw(k + 1)] + draw(n + 1) * s + draw(3) - 1;
            if (!draw(5)) { T *row = tables[k][4]; tables[k][4] = tables[k][n + 3], tables[k][n + 3] = row; }
            for (int zeros = draw(3) * draw(60); zeros--;) memory[start[k] + draw(n * s + m + 1)] = 0;
        }
        run(views, views + 1, views + 2, (I)draw(4), (T)draw(9));
"""
    + checksum(200)
    + """        printf("%llx %d\\n", sum, errno == EDOM), errno = 0;
    }
}
"""
)
_EDGES = [
    "clamp((long)i + (long)j - 2, 0, (long)N - 1)",
    "least((int)(i + j), (int)N - 1)",
    "most((int)i - (int)p, 0)",
    "(i == 0 ? N - 1 : i - 1)",
    "(i + 1 == N ? 0 : i + 1)",
    "(i + j >= N ? 0 : i + j)",
]
_INNER = [
    *["I j = 0; j < M; j++"] * 8,
    "I j = 0; j < i; j++",
    "I j = 0; j <= i; j++",
    "I j = i + 1; j < N; j++",
    "I j = i; j < M; j += 2",
    "I j = i; j > 0; j--",
    "int j = most((int)i - (int)p, 0); j <= least((int)(i + p), (int)N - 1); j++",
]


def generate(seed: int) -> str:
    """A whole program that prints a checksum per call. Its nest is in `kernel`."""
    draw = random.Random(f"shapes {seed}")
    element = draw.choice(["float", "double", "double", "unsigned", "unsigned char", "unsigned long"])
    index = draw.choice(["int", "int", "long", "unsigned", "unsigned long"])
    fields, flat, deep = draw.random() < 0.5, draw.random() < 0.2, draw.random() < 0.3
    by_rows = {name: draw.random() < 0.25 for name in "abc"}

    def field(view: str, name: str) -> str:
        return f"{view}->{name}" if fields else f"{view}_{name}"

    def at(view: str, row: str, column: str) -> str:
        if by_rows[view]:
            return f"{field(view, 'row')}[{row}][{column}]"
        return f"{field(view, 'data')}[{row} * {field(view, 'stride')} + {column}]"

    def place(view: str, inner: bool, edges: bool = False) -> str:
        forms = [("0", "i"), ("0", "i"), ("i", "0"), ("i", "i"), ("p", "i + 1"), ("0", "p")]
        if inner and not flat:
            forms = [("i", "j"), ("j", "i"), ("0", "j"), ("p", "j"), ("0", "i + j"), ("i", "j + 1"), ("(i + 1)", "j")]
            forms += [("i", "k"), ("k", "j"), ("j", "k"), ("k", "i")] * 2 * deep
        if inner and edges and draw.random() < 0.2:
            return at(view, draw.choice("0j"), draw.choice(_EDGES))
        return at(view, *draw.choice(forms))

    def load(inner: bool = True) -> str:
        return "*walk++" if inner and not deep and draw.random() < 0.1 else place(draw.choice("aabbc"), inner, True)

    def nearby() -> str:
        return at("c", f"(i + {draw.randint(0, 2)} - 1L)", f"j + {draw.randint(0, 2)} - 1L")

    def pair(part: int, view: str = "") -> str:
        return at(view or pairs, "0" if flat else "j", f"2 * i + {part}")

    pairs = draw.choice("aac")
    target, root = place("c", True), "(T)sqrt((double)v - 1)" if element in ("float", "double") else "v / 3"
    body = draw.choice([
        f"sum += {load()} * {place('b', True)};",
        f"sum -= {load()} * {target};",
        f"{target} += {load()} * first;",
        f"{target} = {load()} - {place('c', True)};",
        f"T v = {load()}; if (v > x) {target} = v + {place('b', True)}; else sum += v;",
        f"T v = {load()}; if (v > 9 || first > v) {{ sum += {place('a', True)} / 4; if (sum > 30) sum = v / 2; }}",
        f"count += {load()} > 5;",
        f"T v = {load()}; peak = v {draw.choice('<>')} peak ? v : peak; {target} = v / 2;",
        f"{at('c', 'i', 'j')} = ({nearby()} + {nearby()}) / 3 + {nearby()} / 4;",
        f"T v = {nearby()} / 2 + {nearby()} / 4; if (v > x) {at('c', 'i', 'j')} = v;",
        f"T v = {pair(0)} * x - {pair(1)}; {pair(0, 'c')} = v / 9; {pair(1, 'c')} = v / 7 + {pair(draw.randrange(4))};",
        f"if (j != i) {{ T v = {load()}; sum += {root}; }}",
        f"if (i + j >= p && i + j < N) sum = sum / 2 + {load()};",
        f"T v = {load()}; switch ((int)(v > 3) + (v > 9) + (v > 20)) {{ case 0: case 2: {target} = v; break; "
        "case 1: sum += v; }",
    ])  # fmt: skip
    if deep and not flat:
        third = draw.choice(["I k = 0; k < p; k++", "I k = 0; k < j; k++", "I k = j + 1; k < M; k++"])
        body = f"for ({third}) {{ {body} }}"
    skip = draw.choice(["", "", "", "if (first != 0)", "if (first > 2 && p)", "if (i != p)"])
    loop = f"{{ I j = p; {body} }}" if flat else f"{skip} for ({draw.choice(_INNER)}) {{ {body} }}"
    tail = draw.choice([
        f"{place('c', False)} = sum;",
        f"{place('c', False)} += sum / 2;",
        f"if (sum > {load(False)}) {place('c', False)} = sum; else total += sum;",
        "total = total / 3 + sum;",
        "total = sum;",
    ])  # fmt: skip
    if flat and draw.random() < 0.4:
        tail = f"{place('c', False)} = sum - total; total = {draw.choice(['first', 'sum', load(False)])};"
    head = draw.choice(["", "", "", f"{place('c', False)} = first;"])
    outer = draw.choice(["I i = 0; i < N; i++"] * 4 + ["I i = N; i-- > 0;", "I i = 1; i < N; i += 2"])
    copies = " ".join(f"T *{v}_data = {v}->data, **{v}_row = {v}->row; I {v}_stride = {v}->stride;" for v in "abc")
    return f"""{_HEAD.format(element=element, index=index, seed=seed)}
#define N {field("a", "rows")}
#define M {field("a", "cols")}
void kernel(struct view *a, struct view *b, struct view *c, I p, T x) {{
    {copies}
    I a_rows = a->rows, a_cols = a->cols;
    unsigned count = 1;
    T total = 0, peak = x, *walk = b->data;
    for ({outer}) {{
        T first = {load(False)}, sum = {draw.choice(["x", "first"])};
        {head}
        {loop}
        {tail}
    }}
    a->data[0] = total, a->data[1] = peak, a->data[2] = (T)(count % 99);
}}
{_MAIN}"""
