"""Random nests whose stores really hit the sizes, pointers and row tables that direct them."""

from __future__ import annotations

import random

# Whatever the kernel stores is valid in the fields of its type: a size below 9, or a pointer to more elements.
# The other fields are out of its reach. What an empty loop never reads is on a page that faults.
_PROGRAM = """#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
typedef ELEMENT T;
typedef INDEX I;
struct view { I before[2], rows, cols, stride; char gap[1 << 15]; void *data, *row; };
void kernel(struct view *a, struct view *b, struct view *c, T x) {
    KERNEL
}
static unsigned long long state = SEED;
static int draw(int below) { return (int)((state = state * 6364136223846793005u + 1) >> 33) % below; }
enum { CELLS = 2560, ROWS = 40 };
static T inputs[6 * CELLS];
static struct { T below[CELLS]; struct view view; T above[CELLS]; } area[3];
int main(void) {
    static const int extents[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33};
    void (*volatile run)(struct view *, struct view *, struct view *, T) = kernel;
    void *nowhere = mmap(0, sizeof(struct view), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int round = 0; round < 200; round++) {
        int n = extents[draw(13)], m = extents[draw(13)], s = m + draw(2), k = draw(3);
        static void *own[3][ROWS];
        void *(*tables)[ROWS] = POINTERS ? (void *)(inputs + 4 * CELLS) : own;
        T *start = area[k].below, *hit = start + draw(n * s + 1);
        for (int i = 0; i < 6 * CELLS; i++) inputs[i] = VALUE;
        for (int i = 0; i < CELLS; i++) start[i] = inputs[i];
        ATTACK
        for (int v = 0; v < 3; v++) {
            struct view *view = &area[v].view;
            view->rows = n, view->cols = m, view->stride = s, view->row = tables[v];
            view->data = v == 2 ? start : inputs + v * CELLS;
            for (int i = 0; i < ROWS; i++) tables[v][i] = (T *)view->data + i * s;
        }
        if (POINTERS && draw(3)) area[k].view.row = memcpy(hit, tables[k], sizeof *tables);
        run(&area[0].view, (n && m) || start != area[k].below ? &area[1].view : nowhere, &area[2].view, VALUE);
        unsigned long long sum = 0;
        for (int i = 0; i < 6 * CELLS; i++) sum = sum * 31 + NUMBER(inputs[i]);
        for (int i = 0; i < CELLS; i++) sum = sum * 31 + NUMBER(start[i]);
        printf("%llx %d %d\\n", sum, (int)area[k].view.rows, (int)area[k].view.cols);
    }
}
"""
_HIT_SIZES = "if (draw(3)) start = (T *)&area[k].view.rows - draw(3) * draw(n * s + 1) / 2 + draw(4);"
_HIT_POINTERS = """if (!draw(3)) {
            start = (T *)&area[k].view.data - draw(n * s + 1);
            for (int i = 0; i < CELLS; i++) start[i] = inputs[i];
            hit = area[k].below;
        }"""


def generate(seed: int) -> str:
    """A whole program that prints a checksum per call. Its nest is in `kernel`."""
    draw = random.Random(f"self-modifying {seed}")
    pointers, index = draw.random() < 0.4, draw.choice(["int", "long"])
    by_rows = {name: draw.random() < (0.5 if pointers else 0.2) for name in "abc"}

    def at(view: str, row: str, column: str) -> str:
        if by_rows[view]:
            return f"((T *)((void **){view}->row)[{row}])[{column}]"
        return f"((T *){view}->data)[{row} * {view}->stride + {column}]"

    inner = "for (I j = 0; j < a->cols; j++)"
    step = f"T v = {at('b', *draw.choice(['ij', 'ji', '0j']))}; best = v > best ? v : best;"
    body = draw.choice([
        f"T best = x; {inner} {{ {step} }} {at('c', '0', 'i')} = best;",
        f"T best = {at('a', '0', 'i')}; {inner} {{ {step} {at('c', 'i', 'j')} = best; }}",
        f"T best = {at('c', 'i', '0')} = x; {inner} {{ {step} }} {at('c', 'i', '0')} = best;",
        f"T best = x; {inner} {at('c', 'i', 'j')} = x; {inner} {{ {step} }} {at('c', 'i', '0')} = best;",
        f"{inner} {{ T best = {at('c', '0', 'j')}; {step} {at('c', '0', 'j')} = best; }}",
    ])  # fmt: skip
    offset = "((unsigned long)(v) - (unsigned long)inputs)"
    words = {
        "ELEMENT": "void *" if pointers else index,
        "INDEX": index,
        "SEED": str(seed),
        "POINTERS": str(int(pointers)),
        "ATTACK": _HIT_POINTERS if pointers else _HIT_SIZES,
        "VALUE": "(inputs + 2 * CELLS + draw(99))" if pointers else "(T)draw(9)",
        "KERNEL": f"for (I i = 0; i < a->rows; i++) {{ {body} }}",
    }
    text = _PROGRAM
    for name, word in words.items():
        text = text.replace(name, word)
    return f"#define NUMBER(v) {f'({offset} < sizeof inputs ? {offset} : 0)' if pointers else '(v)'}\n{text}"
