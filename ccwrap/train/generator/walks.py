"""Rewrites subscripts as bumped pointers, range-for loops, or running indices with run-time increments."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from .builder import Builder, Parameter
from .syntax import Access, Block, Code, Line, Loop, Node, accesses, block, flatten, grouped, names_in, rewrite, texts

_Place = tuple[str, tuple[str, ...]]


def declare_increments(b: Builder) -> None:
    """Gives the real vectors of a strided kernel an increment each, and room for it."""
    if b.style.layout != "strided":
        return
    for array in list(b.arrays.values()):
        uniform = not names_in(array.fill) & {"e", "row", "col"}
        if len(array.shape) == 1 and array.scalar.real and uniform and not array.shape[0].isdigit():
            name = b.increments[array.name] = f"inc{len(b.increments)}"
            b.extent_parameters.append(Parameter(name, b.index, "2" if b.chance(0.08) else "1"))
            b.arrays[array.name] = replace(array, shape=(f"{name} * {grouped(array.shape[0])}",))


def _substituted(text: str, spellings: dict[_Place, str], increments: dict[str, str]) -> str:
    def spell(access: Access) -> str:
        if known := spellings.get((access.array, access.indices)):
            return known
        indices = [_substituted(index, spellings, increments) for index in access.indices]
        if access.array in increments:
            indices = [f"{grouped(indices[0])} * {increments[access.array]}"]
        return f"{access.array}[{', '.join(indices)}]"

    return rewrite(text, spell)


def _respelled(nodes: Sequence[Node], spellings: dict[_Place, str], increments: dict[str, str]) -> tuple[Node, ...]:
    def respell(node: Node) -> Node:
        if isinstance(node, Line):
            return replace(node, text=_substituted(node.text, spellings, increments))
        body = _respelled(node.body, spellings, increments)
        if isinstance(node, Block):
            return replace(node, header=_substituted(node.header, spellings, increments), body=body)
        return replace(node, body=body)

    return tuple(map(respell, nodes))


def _has_loop(nodes: Sequence[Node]) -> bool:
    return any(isinstance(node, Loop) or (isinstance(node, Block) and _has_loop(node.body)) for node in nodes)


def _walked(node: Loop, fixed: frozenset[str]) -> list[_Place]:
    """The elements that every trip of a plain innermost loop uses, and that advance by one with each trip."""
    axis = node.axis
    if axis.down or axis.step != "1" or _has_loop(node.body):
        return []
    if re.search(r"break|continue|\]\+\+", " ".join(texts(node.body))):
        return []
    places = []
    for text in texts(node.body, guarded=False):
        for access in () if re.search(r"\?|&&|\|\||^else|^if .*;", text) else accesses(text):
            terms = access.indices[-1].split(" + ")
            if axis.var in terms and "(" not in access.indices[-1]:
                terms.remove(axis.var)
                if names_in(" ".join([*access.indices[:-1], *terms])) <= fixed - {axis.var}:
                    places.append((access.array, access.indices))
    return list(dict.fromkeys(places))


def _first(node: Loop, place: _Place) -> list[str]:
    terms = [grouped(node.axis.start) if term == node.axis.var else term for term in place[1][-1].split(" + ")]
    return [*place[1][:-1], " + ".join(term for term in terms if term != "0") or "0"]


def _indexed(b: Builder, node: Loop, places: Sequence[_Place]) -> Code:
    """`x[ix]` and `ix += incx`."""
    names = {place: f"ix{count}" for count, place in enumerate(p for p in places if p[0] in b.increments)}
    body = _respelled(node.body, {place: f"{place[0]}[{name}]" for place, name in names.items()}, b.increments)
    starts = [f"{b.index} {name} = {grouped(_first(node, p)[0])} * {b.increments[p[0]]};" for p, name in names.items()]
    steps = [f"{name} += {b.increments[place[0]]};" for place, name in names.items()]
    walk = replace(node, body=flatten([body, steps]))
    return block("", starts, walk) if names else walk


def _bumped(b: Builder, node: Loop, places: Sequence[_Place], written: Collection[str]) -> Code:
    """`*p++`, and a count-down or a range-for if nothing else needs the counter."""
    axis = node.axis
    names = {place: f"ptr{count}" for count, place in enumerate(places)}
    spellings = {place: f"(*{name})" if b.lookup(place[0]).fields else f"*{name}" for place, name in names.items()}
    counted = axis.var in names_in(" ".join(texts(_respelled(node.body, spellings, {}))))
    first, indices = places[0]
    whole = (axis.start, axis.stop, indices[-1]) == ("0", b.lookup(first).shape[-1], axis.var)
    ranged = b.style.layout == "class" and b.has_record(b.lookup(first)) and whole and not counted
    if ranged:
        del names[places[0]]
        spellings[places[0]] = "item"
    steps = []
    for place, name in names.items():
        uses = [text for text in texts(node.body) for a in accesses(text) if (a.array, a.indices) == place]
        # A macro may evaluate its argument twice.
        if len(uses) == 1 and not b.lookup(place[0]).fields and not re.search(r"MIN|MAX|^while", uses[0]):
            spellings[place] += "++"
        else:
            steps.append(f"{name}++;")
    body = flatten([_respelled(node.body, spellings, {}), steps])
    pointers = [
        f"{'' if p[0] in written else 'const '}{b.lookup(p[0]).element} *{name} = &{b.lookup(p[0])(*_first(node, p))};"
        for p, name in names.items()
    ]
    walk: Code = replace(node, body=body)
    if ranged:
        walk = block(f"for (auto &item : {first if len(indices) == 1 else f'{first}.row({indices[0]})'})", body)
    elif not counted and b.chance(0.7):
        trips = axis.stop if axis.start == "0" else f"{axis.stop} - {grouped(axis.start)}"
        walk = [f"{b.index} remaining = {trips};", block("while (remaining--)", body)]
    # An empty loop's first element may lie outside its array.
    never_empty = axis.start == "0" and (axis.stop.isdigit() or axis.stop in (p.name for p in b.extent_parameters))
    stop, *margin = axis.stop.split(" - ")
    return block("" if never_empty else f"if ({' + '.join([axis.start, *margin])} < {stop})", pointers, walk)


def with_walks(b: Builder, body: Sequence[Node], written: Collection[str]) -> Sequence[Node]:
    def visit(node: Node, fixed: frozenset[str]) -> Code:
        if isinstance(node, Line):
            return _respelled([node], {}, b.increments)
        if isinstance(node, Block):
            inner = flatten([visit(child, fixed) for child in node.body])
            return replace(node, header=_substituted(node.header, {}, b.increments), body=inner)
        if places := _walked(node, fixed):
            return _indexed(b, node, places) if b.increments else _bumped(b, node, places, written)
        return replace(node, body=flatten([visit(child, fixed | {node.axis.var}) for child in node.body]))

    if not (b.style.bumped or b.increments):
        return body
    return flatten([visit(node, frozenset([*b.constants, *(p.name for p in b.extent_parameters)])) for node in body])
