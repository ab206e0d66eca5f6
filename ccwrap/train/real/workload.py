"""Write the workload (toolchain/workload.h) that calls a function as its recipe says."""

from __future__ import annotations

from pathlib import Path
from string import Template

from ccwrap.train.real.recipe import C_TYPES, SMALL_SIZES, Recipe

_SOURCE = Template("""\
#include "workload.h"
$arguments_h
$structures$result kernel($parameters);

static const struct field fields[] = {
$fields};

static const struct block {
    long size;
    int first, count, restored;
    struct { long before, after; } spans[3];
} blocks[] = {
$blocks};

struct backup {
    struct backup *next;
    char *start, *saved;
    size_t bytes;
};

struct state {
    char *arguments;
    struct backup *backups;
    long calls, unrestored;
    $kept result;
};

/* These serve workload_setup alone. */
static struct arena *memory;
static struct state *building;
static int scale;
static long extent;

static char *new_block(int number, struct place place) {
    const struct block *block = &blocks[number];
    long before = block->spans[scale].before, after = block->spans[scale].after;
    size_t lead = (size_t)(before * block->size + 15) / 16 * 16, bytes = lead + (size_t)(after * block->size);
    char *start = memory->alloc(memory, bytes);
    for (long i = -before; i < after; i++)
        fill_element(start + lead + i * block->size, i, fields + block->first, block->count, place, extent);
    if (block->restored) {
        struct backup *backup = ARENA_NEW(memory, struct backup, 1);
        *backup = (struct backup){building->backups, start, memcpy(memory->alloc(memory, bytes), start, bytes), bytes};
        building->backups = backup;
    }
    return start + lead;
}

/* Only the sizes that were probed are known to stay in bounds, so any other becomes one of them. */
void *workload_setup(struct arena *arena, int size) {
    scale = size > $moderate ? 2 : size > $most || size <= 0;
    extent = scale == 2 ? $large : scale == 1 ? $moderate : size < $least ? $least : size;
    memory = arena;
    building = ARENA_NEW(arena, struct state, 1);
    building->calls = (const long[]){$calls}[scale];
    building->arguments = new_block(0, (struct place){1, 0});
    return building;
}

void workload_run(void *opaque) {
    struct state *state = opaque;
$locals    for (long call = state->calls; call > 0; call--) {
        if (state->unrestored++ == $period) {
            for (struct backup *b = state->backups; b; b = b->next) memcpy(b->start, b->saved, b->bytes);
            state->unrestored = 1;
        }
        ${assignment}kernel($values);
    }
}
""")


def source(recipe: Recipe) -> str:
    fields: list[str] = []
    blocks = []
    for block in recipe.blocks:
        spans = ", ".join(f"{{{span.before}, {span.after}}}" for span in block.spans)
        blocks.append(f"    {{{block.size}, {len(fields)}, {len(block.fields)}, {block.restored:d}, {{{spans}}}}},\n")
        for offset, copies, stride, type_, (kind, a, b) in block.fields:
            fields.append(f"    {{{offset}, {copies}, {stride}, '{type_}', '{kind}', {a}, {b}}},\n")
    structures, types, variables, values = [], [], [], []
    for i, letter in enumerate(recipe.parameters):
        held = C_TYPES.get(letter, f"struct value{i} *")
        variables.append(f"    {held} a{i};\n    memcpy(&a{i}, state->arguments + {8 * i}, sizeof a{i});\n")
        types.append(C_TYPES.get(letter, f"struct value{i}"))
        values.append(f"*a{i}" if letter == "S" else f"a{i}")
        if letter == "S":
            structures.append(f"struct value{i} {{ uint64_t words[{recipe.blocks[recipe.target(i)].size // 8}]; }};\n")
    keeps_result = recipe.result not in ("", "P")  # an address may lie in the library, and so differ between builds
    return _SOURCE.substitute(
        arguments_h=Path(__file__).with_name("arguments.h").read_text(),
        structures="".join(structures),
        result=C_TYPES.get(recipe.result, "void"),
        parameters=", ".join(types),
        fields="".join(fields),
        blocks="".join(blocks),
        kept=C_TYPES[recipe.result] if keeps_result else "char",
        least=SMALL_SIZES[0],
        most=SMALL_SIZES[-1],
        moderate=recipe.sizes[0],
        large=recipe.sizes[1],
        calls=", ".join(map(str, recipe.calls)),
        locals="".join(variables),
        period=recipe.period,
        assignment="state->result = " if keeps_result else "",
        values=", ".join(values),
    )
