"""Read the functions of a preprocessed file with libclang, and lay out their arguments by type."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from clang import cindex  # type: ignore[import-untyped, import-not-found, unused-ignore]

from ccwrap.train.real import guesses
from ccwrap.train.real.packages import Package
from ccwrap.train.real.recipe import Block, Field, Fill, Recipe, constant, pointer

Place = tuple[int, int]  # a block and one of its fields
_MAX_BLOCKS, _MAX_FIELDS, _MAX_PARAMETERS, _MAX_DEPTH, _MAX_ELEMENT = 200, 1500, 40, 4, 1 << 20
_IN_REGISTERS = 16  # bytes, up to which a structure passed by value is split among registers
_SIGNED = {"CHAR_S", "SCHAR", "SHORT", "INT", "LONG", "LONGLONG", "ENUM"}
_UNSIGNED = {"BOOL", "CHAR_U", "UCHAR", "USHORT", "UINT", "ULONG", "ULONGLONG"}
_ARRAYS = {"CONSTANTARRAY", "INCOMPLETEARRAY", "VARIABLEARRAY"}
_POINTERS = {"POINTER", "LVALUEREFERENCE"}
_WORD = re.compile(rb"[A-Za-z_]\w*")


class Unsupported(Exception):
    """No recipe can describe the function's arguments."""


@dataclass(frozen=True)
class Template:
    """A recipe with the likeliest value everywhere, and all the values that are worth trying."""

    recipe: Recipe
    options: Mapping[Place, tuple[Fill, ...]]

    def filled(self, choices: Mapping[Place, Fill]) -> Recipe:
        blocks = list(self.recipe.blocks)
        for (block, index), fill in choices.items():
            fields = list(blocks[block].fields)
            fields[index] = fields[index]._replace(fill=fill)
            blocks[block] = blocks[block]._replace(fields=tuple(fields))
        return replace(self.recipe, blocks=tuple(blocks))


def _letter(type_: Any) -> str:
    """Empty unless it is a number."""
    kind = type_.kind.name
    if kind in _SIGNED or kind in _UNSIGNED:
        letter = {1: "b", 2: "h", 4: "i", 8: "q"}[type_.get_size()]
        return letter if kind in _SIGNED else letter.upper()
    return {"FLOAT": "f", "DOUBLE": "d"}.get(kind, "")


class _Layout:
    """Describes only the members that the code mentions."""

    def __init__(self, package: Package, words: set[str], typedefs: Mapping[str, Any]) -> None:
        self.package, self.words, self.typedefs = package, words, typedefs
        self.blocks = [Block(0, ())]
        self.options: dict[Place, tuple[Fill, ...]] = {}

    def close(self, number: int, size: int, fields: list[tuple[Field, tuple[Fill, ...]]]) -> None:
        self.blocks[number] = Block(size, tuple(field for field, _ in fields))
        self.options |= {(number, i): fills for i, (_, fills) in enumerate(fields) if len(fills) > 1}

    def address(self, target: Any, name: str, path: tuple[str, ...]) -> Fill:
        target = target.get_canonical()
        casts = [cast for cast in self.package.casts.get(name, "").split() if cast in self.words]
        if casts and casts[0] in self.typedefs:
            target = self.typedefs[casts[0]].get_canonical()
            target = target.get_pointee() if target.kind.name == "POINTER" else target
        if target.kind.name == "VOID" and not path:  # the bits of floats are fair values of any other type too
            self.blocks.append(Block(4, (Field(0, 1, 0, "f", guesses.REAL_DATA[0]),)))
            return pointer(len(self.blocks) - 1)
        size = target.get_size()
        is_cycle = target.kind.name == "RECORD" and target.spelling in path
        if target.kind.name.startswith("FUNCTION") or not 0 < size <= _MAX_ELEMENT:
            return constant(0)
        if is_cycle or len(path) >= _MAX_DEPTH or len(self.blocks) >= _MAX_BLOCKS:
            return constant(0)
        number = len(self.blocks)
        self.blocks.append(Block(size, ()))
        self.close(number, size, list(self.fields(target, name, 0, True, (*path, target.spelling))))
        return pointer(number)

    def fields(
        self, type_: Any, name: str, offset: int, is_data: bool, path: tuple[str, ...]
    ) -> Iterator[tuple[Field, tuple[Fill, ...]]]:
        type_ = type_.get_canonical()
        kind = type_.kind.name
        if letter := _letter(type_):
            fills = (guesses.array if is_data else guesses.scalar)(name, letter, self.package.hints)
            if kind in ("BOOL", "ENUM"):
                fills = guesses.constants(0, 1)
            yield Field(offset, 1, 0, letter, fills[0]), fills
        elif kind in _POINTERS:
            yield Field(offset, 1, 0, "P", self.address(type_.get_pointee(), name, path)), ()
        elif kind in ("CONSTANTARRAY", "COMPLEX"):
            step = type_.element_type.get_size()
            count = type_.get_size() // step if step > 0 else 0
            for field, fills in self.fields(type_.element_type, name, offset, True, path):
                if field.copies == 1:
                    yield field._replace(copies=count, stride=step), fills
                elif field.copies * field.stride == step:
                    yield field._replace(copies=count * field.copies), fills
                else:
                    yield from ((field._replace(offset=field.offset + i * step), fills) for i in range(min(count, 8)))
        elif kind == "RECORD":
            members = [member for member in type_.get_fields() if not member.is_bitfield()]
            # A few numbers of one type are a point or a complex number rather than settings.
            is_tuple = len(members) <= 4 and {_letter(m.type.get_canonical()) for m in members} in ({"f"}, {"d"})
            for member in members:
                if is_tuple or member.spelling in self.words:
                    start = offset + member.get_field_offsetof() // 8
                    yield from self.fields(member.type, member.spelling, start, is_tuple, path)

    def parameter(self, type_: Any, name: str, offset: int) -> tuple[str, Field, tuple[Fill, ...]]:
        type_ = type_.get_canonical()
        kind = type_.kind.name
        if kind in _ARRAYS:
            return "P", Field(offset, 1, 0, "P", self.address(type_.element_type, name, ())), ()
        if kind == "RECORD" and type_.is_pod() and type_.get_size() > _IN_REGISTERS and type_.get_align() == 8:
            if (fill := self.address(type_, name, ())).kind == "p":
                return "S", Field(offset, 1, 0, "P", fill), ()
        elif kind in _POINTERS or _letter(type_):
            field, fills = next(self.fields(type_, name, offset, False, ()))
            return field.type, field, fills
        raise Unsupported


@dataclass(frozen=True)
class Definition:
    symbol: str
    name: str  # as the source would spell it
    is_static: bool
    cursor: Any


class Source:
    """`text` is the preprocessor's output."""

    def __init__(self, text: bytes, is_cxx: bool, package: Package) -> None:
        self._package = package
        self._typedefs: dict[str, Any] = {}
        self._words: dict[str, set[str]] = {}
        name = "unit.cpp" if is_cxx else "unit.c"
        arguments = ["-w", "-undef", "-ferror-limit=0", *(flag for flag in package.flags if flag.startswith("-std"))]
        self._unit = cindex.Index.create().parse(name, arguments, [(name, text)])
        found = list(self._definitions(self._unit.cursor, ""))
        for definition in found:
            extent = definition.cursor.extent
            words = {word.decode() for word in _WORD.findall(text, extent.start.offset, extent.end.offset)}
            self._words.setdefault(definition.cursor.spelling, set()).update(words)
        uses = Counter(definition.name for definition in found)
        self.looping = [
            definition
            for definition in found
            if self._mentioned(definition) & {"for", "while"}
            and not (definition.is_static and uses[definition.name] > 1)  # an overloaded name has no one address
        ]

    def _definitions(self, parent: Any, scope: str) -> Iterator[Definition]:
        for cursor in parent.get_children():
            if cursor.location.is_in_system_header:
                continue
            kind = cursor.kind.name
            if kind in ("NAMESPACE", "LINKAGE_SPEC", "UNEXPOSED_DECL"):
                is_named = kind == "NAMESPACE" and cursor.spelling.isidentifier()
                yield from self._definitions(cursor, f"{scope}{cursor.spelling}::" if is_named else scope)
            elif kind == "TYPEDEF_DECL":
                self._typedefs[cursor.spelling] = cursor.underlying_typedef_type
            elif kind in ("FUNCTION_DECL", "CXX_METHOD") and cursor.is_definition():
                is_static = kind == "FUNCTION_DECL" and cursor.linkage.name != "EXTERNAL"
                if is_static or cursor.linkage.name == "EXTERNAL":
                    yield Definition(cursor.mangled_name, scope + cursor.spelling, is_static, cursor)

    def _mentioned(self, definition: Definition) -> set[str]:
        """The words in it and in all that it calls."""
        pending, words = [definition.cursor.spelling], set[str]()
        for name in pending:
            new = self._words.get(name, set()) - words
            words |= new
            pending += new & self._words.keys()
        return words

    def template(self, definition: Definition) -> Template:
        cursor = definition.cursor
        layout = _Layout(self._package, self._mentioned(definition), self._typedefs)
        returned = cursor.result_type.get_canonical()
        result = "P" if returned.kind.name in _POINTERS else _letter(returned)
        if not result and returned.kind.name != "VOID":
            raise Unsupported
        parameters: list[tuple[str, Field, tuple[Fill, ...]]] = []
        if cursor.kind.name == "CXX_METHOD" and not cursor.is_static_method():
            parameters.append(("P", Field(0, 1, 0, "P", layout.address(cursor.semantic_parent.type, "", ())), ()))
        for argument in cursor.get_arguments():
            parameters.append(layout.parameter(argument.type, argument.spelling, 8 * len(parameters)))
        layout.close(0, 8 * len(parameters), [(field, fills) for _, field, fills in parameters])
        if not 0 < len(parameters) <= _MAX_PARAMETERS or sum(len(b.fields) for b in layout.blocks) > _MAX_FIELDS:
            raise Unsupported
        letters = "".join(letter for letter, _, _ in parameters)
        return Template(Recipe(result, letters, tuple(layout.blocks)), layout.options)
