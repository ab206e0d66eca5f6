"""Prints the workload that allocates a kernel's arguments and calls it."""

from .builder import Array, Builder
from .kernel_source import KernelSource
from .records import record_argument
from .sizing import Run
from .syntax import grouped, names_in


def _allocation(array: Array) -> list[str]:
    name, scalar = array.name, array.scalar
    count = " * ".join(map(grouped, [*array.shape, *([str(len(array.fields))] if array.fields else [])]))
    width = grouped(array.shape[-1])
    inputs = {
        "u": "const double u = arena->uniform(arena);",
        "row": f"const long row = e / {width};",
        "col": f"const long col = e % {width};",
    }
    lines = [
        f"s->{name} = ARENA_NEW(arena, {scalar}, {count});",
        f"for (long e = 0; e < {count}; e++) {{",
        *(f"    {text}" for variable, text in inputs.items() if variable in names_in(array.fill)),
        f"    s->{name}[e] = ({scalar})({array.fill});",
        "}",
    ]
    if array.reset:
        lines += [
            f"s->{name}_bytes = sizeof({scalar}) * (size_t)({count});",
            f"s->{name}_start = memcpy(arena->alloc(arena, s->{name}_bytes), s->{name}, s->{name}_bytes);",
        ]
    return lines


def _table(array: Array) -> list[str]:
    name, rows, width = array.name, array.shape[0], " * ".join(map(grouped, array.shape[1:]))
    return [
        f"s->{name}_rows = ARENA_NEW(arena, {array.element} *, {rows});",
        f"for (long e = 0; e < {rows}; e++) s->{name}_rows[e] = ({array.element} *)s->{name} + e * {width};",
    ]


def _argument(b: Builder, array: Array) -> str:
    if b.has_record(array):
        return record_argument(b, array)
    return f"s->{array.name}_rows" if b.has_table(array) else f"(void *)s->{array.name}"


def driver_source(b: Builder, kernel: KernelSource, moderate: Run, large: Run) -> str:
    arrays = list(b.arrays.values())
    restored = [array.name for array in arrays if array.reset]
    tabled = [array for array in arrays if b.has_table(array)]
    members = [
        "int calls;",
        *(f"{p.type} {p.name};" for p in b.extent_parameters),
        *(f"{array.scalar} *{array.name};" for array in arrays),
        *(f"void *{name}_start; size_t {name}_bytes;" for name in restored),
        *(f"{array.element} **{array.name}_rows;" for array in tabled),
    ]
    setup = [
        "struct state *s = ARENA_NEW(arena, struct state, 1);",
        f"if (size == 0) size = {large.size};",
        f"s->calls = size == {large.size} ? {large.calls} : size == {moderate.size} ? {moderate.calls} : 1;",
        *(f"const long {p.name} = {p.value};" for p in b.extent_parameters),
        *(f"s->{p.name} = ({p.type}){p.name};" for p in b.extent_parameters),
        *(line for array in arrays for line in _allocation(array)),
        *(line for array in tabled for line in _table(array)),
        "return s;",
    ]
    arguments = ", ".join(
        [
            *(f"s->{p.name}" for p in b.extent_parameters),
            *(p.value for p in b.coefficients),
            *(_argument(b, array) for array in arrays),
        ]
    )
    if b.style.passing != "arguments":
        arguments = f"&(struct context){{{arguments}}}"
    run = [
        "struct state *s = state;",
        "for (int call = 0; call < s->calls; call++) {",
        *(f"    memcpy(s->{name}, s->{name}_start, s->{name}_bytes);" for name in restored),
        f"    kernel({arguments});",
        "}",
    ]
    sections = [
        ["#include <string.h>", "", '#include "workload.h"'],
        [*kernel.types(), f"{kernel.prototype()};"],
        ["struct state {", *(f"    {line}" for line in members), "};"],
        ["void *workload_setup(struct arena *arena, int size)", "{", *(f"    {line}" for line in setup), "}"],
        ["void workload_run(void *state)", "{", *(f"    {line}" for line in run), "}"],
    ]
    return "\n\n".join("\n".join(section) for section in sections) + "\n"
