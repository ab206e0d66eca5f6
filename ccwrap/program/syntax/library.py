"""The toolchain's own libclang, through ctypes.

PyPI's bindings hold one library per process and raise on cursor kinds that are newer than they are.
"""

from __future__ import annotations

import ctypes
import functools
import os
import weakref
from collections.abc import Callable, Sequence
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_longlong, c_size_t, c_uint, c_void_p, py_object
from enum import IntEnum
from typing import Any

from ccwrap.core import remedies
from ccwrap.core.errors import Fallback


class Kind(IntEnum):
    """The values of CXCursorKind that get a treatment of their own."""

    OTHER_DECLARATION = 1
    STRUCT = 2
    UNION = 3
    CLASS = 4
    FIELD = 6
    ENUMERATOR = 7
    FUNCTION = 8
    VARIABLE = 9
    PARAMETER = 10
    METHOD = 21
    NAMESPACE = 22
    LINKAGE = 23
    CONSTRUCTOR = 24
    DESTRUCTOR = 25
    CONVERSION = 26
    TEMPLATE_VALUE = 28
    FUNCTION_TEMPLATE = 30
    CLASS_TEMPLATE = 31
    PARTIAL_SPECIALISATION = 32
    OVERLOADS = 49
    OTHER_EXPRESSION = 100
    NAME = 101
    MEMBER = 102
    CALL = 103
    INTEGER = 106
    FLOAT = 107
    CHARACTER = 110
    PARENTHESES = 111
    UNARY = 112
    SUBSCRIPT = 113
    BINARY = 114
    COMPOUND_ASSIGNMENT = 115
    CHOICE = 116
    CAST = 117
    COMPOUND_LITERAL = 118
    GENERIC = 122
    STATIC_CAST = 124
    REINTERPRET_CAST = 126
    CONST_CAST = 127
    FUNCTIONAL_CAST = 128
    BOOLEAN = 130
    SIZE_OF = 136
    OTHER_STATEMENT = 200
    LABEL = 201
    BLOCK = 202
    CASE = 203
    DEFAULT = 204
    IF = 205
    SWITCH = 206
    WHILE = 207
    DO = 208
    FOR = 209
    GOTO = 210
    CONTINUE = 212
    BREAK = 213
    RETURN = 214
    ASSEMBLY = 215
    RANGE_FOR = 225
    EMPTY = 230
    DECLARATIONS = 231


LOOPS = frozenset({Kind.WHILE, Kind.DO, Kind.FOR, Kind.RANGE_FOR})
FUNCTIONS = frozenset(
    {Kind.FUNCTION, Kind.METHOD, Kind.CONSTRUCTOR, Kind.DESTRUCTOR, Kind.CONVERSION, Kind.FUNCTION_TEMPLATE}
)
DECLARATIONS, EXPRESSIONS, STATEMENTS = range(1, 40), range(100, 200), range(200, 350)


class Cursor(ctypes.Structure):
    """`declaration` identifies a declaration's cursor, and `statement` that of a statement or expression."""

    _fields_ = (("kind", c_int), ("_", c_int), ("declaration", c_size_t), ("statement", c_size_t), ("unit", c_size_t))


class Type(ctypes.Structure):
    _fields_ = (("kind", c_int), ("identity", c_size_t), ("unit", c_size_t))


class _Location(ctypes.Structure):
    _fields_ = (("manager", c_size_t), ("options", c_size_t), ("offset", c_uint))


class _Range(ctypes.Structure):
    _fields_ = (("manager", c_size_t), ("options", c_size_t), ("start", c_uint), ("end", c_uint))


class _String(ctypes.Structure):
    _fields_ = (("data", c_size_t), ("flags", c_uint))


_VISITOR = ctypes.CFUNCTYPE(c_int, Cursor, Cursor, py_object)
_CONTINUE, _RECURSE = 1, 2
_INCOMPLETE = 2  # CXTranslationUnit_Incomplete: templates are not instantiated at the end of the file
_ERROR = 3  # CXDiagnostic_Error
_EVALUATED_INTEGER, _EVALUATED_FLOAT = 1, 2


def _collect(cursor: Cursor, _parent: Cursor, found: list[Cursor]) -> int:
    found.append(cursor)
    return _CONTINUE


def _collect_loops(cursor: Cursor, _parent: Cursor, found: list[Cursor]) -> int:
    if cursor.kind not in LOOPS:
        return _RECURSE
    found.append(cursor)
    return _CONTINUE


_COLLECT, _COLLECT_LOOPS = _VISITOR(_collect), _VISITOR(_collect_loops)


class Library:
    def __init__(self, path: str, major: int) -> None:
        self._places_arguments = major >= 22
        library = ctypes.CDLL(path, ctypes.RTLD_LOCAL)  # so that two versions do not see each other

        def bind(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
            function = library["clang_" + name]
            function.restype, function.argtypes = result, arguments
            return function

        def text(name: str, *arguments: Any) -> Callable[..., str]:
            function = bind(name, _String, *arguments)
            return lambda *values: self._text(function(*values))

        self._characters = bind("getCString", c_char_p, _String)
        self._free_string = bind("disposeString", None, _String)
        self.create_index = bind("createIndex", c_void_p, c_int, c_int)
        self.free_index = bind("disposeIndex", None, c_void_p)
        self.parse = bind(
            "parseTranslationUnit2FullArgv",
            *(c_int, c_void_p, c_char_p, POINTER(c_char_p), c_int, c_void_p, c_uint, c_uint, POINTER(c_void_p)),
        )
        self.free_unit = bind("disposeTranslationUnit", None, c_void_p)
        self.diagnostic_count = bind("getNumDiagnostics", c_uint, c_void_p)
        self.diagnostic = bind("getDiagnostic", c_void_p, c_void_p, c_uint)
        self.severity = bind("getDiagnosticSeverity", c_int, c_void_p)
        self.message = text("formatDiagnostic", c_void_p, c_uint)
        self.root = bind("getTranslationUnitCursor", Cursor, c_void_p)
        self.file = bind("getFile", c_void_p, c_void_p, c_char_p)
        self.location_in = bind("getLocation", _Location, c_void_p, c_void_p, c_uint, c_uint)
        self.cursor_at = bind("getCursor", Cursor, c_void_p, _Location)

        self._visit = bind("visitChildren", c_uint, Cursor, _VISITOR, py_object)
        self._location = bind("getCursorLocation", _Location, Cursor)
        self._presumed = bind("getPresumedLocation", None, _Location, c_void_p, c_void_p, c_void_p)
        self._expanded = bind("getExpansionLocation", None, _Location, c_void_p, c_void_p, c_void_p, c_void_p)
        self._written = bind("getFileLocation", None, _Location, c_void_p, c_void_p, c_void_p, c_void_p)
        self._in_system_header = bind("Location_isInSystemHeader", c_int, _Location)
        self._in_main_file = bind("Location_isFromMainFile", c_int, _Location)
        self._extent = bind("getCursorExtent", _Range, Cursor)
        self._ends = [bind(f"getRange{end}", _Location, _Range) for end in ("Start", "End")]
        self.is_definition = bind("isCursorDefinition", c_uint, Cursor)
        self.parent = bind("getCursorSemanticParent", Cursor, Cursor)
        self.referenced = bind("getCursorReferenced", Cursor, Cursor)
        self.first_declaration = bind("getCanonicalCursor", Cursor, Cursor)
        self.definition = bind("getCursorDefinition", Cursor, Cursor)
        self.template = bind("getSpecializedCursorTemplate", Cursor, Cursor)
        self.initialiser = bind("Cursor_getVarDeclInitializer", Cursor, Cursor)
        self.is_global = bind("Cursor_hasVarDeclGlobalStorage", c_int, Cursor)
        self.overload_count = bind("getNumOverloadedDecls", c_uint, Cursor)
        self.overload = bind("getOverloadedDecl", Cursor, Cursor, c_uint)
        self.spelling = text("getCursorSpelling", Cursor)
        self.unified_name = text("getCursorUSR", Cursor)
        self.binary_operator = bind("getCursorBinaryOperatorKind", c_int, Cursor)
        self.unary_operator = bind("getCursorUnaryOperatorKind", c_int, Cursor)
        self.binary_spelling = functools.cache(text("getBinaryOperatorKindSpelling", c_int))
        self.unary_spelling = functools.cache(text("getUnaryOperatorKindSpelling", c_int))
        self.enumerator_value = bind("getEnumConstantDeclValue", c_longlong, Cursor)
        self._evaluate = bind("Cursor_Evaluate", c_void_p, Cursor)
        self._result_kind = bind("EvalResult_getKind", c_int, c_void_p)
        self._integer = bind("EvalResult_getAsLongLong", c_longlong, c_void_p)
        self._float = bind("EvalResult_getAsDouble", c_double, c_void_p)
        self._free_result = bind("EvalResult_dispose", None, c_void_p)

        self.type = bind("getCursorType", Type, Cursor)
        self.canonical = bind("getCanonicalType", Type, Type)
        self.pointee = bind("getPointeeType", Type, Type)
        self.type_spelling = text("getTypeSpelling", Type)
        self.address_space = bind("getAddressSpace", c_uint, Type)
        self.size_of = bind("Type_getSizeOf", c_longlong, Type)

    def _text(self, string: _String) -> str:
        text = os.fsdecode(self._characters(string) or b"")
        self._free_string(string)
        return text

    def children(self, cursor: Cursor) -> list[Cursor]:
        found: list[Cursor] = []
        self._visit(cursor, _COLLECT, found)
        return found

    def loops(self, cursor: Cursor) -> list[Cursor]:
        """The outermost loop statements below a cursor."""
        found: list[Cursor] = []
        self._visit(cursor, _COLLECT_LOOPS, found)
        return found

    def position(self, cursor: Cursor) -> tuple[str, int, int]:
        """File, line and column as line tables give them: at a macro's use, and obeying #line.

        Clang 22 places a macro's argument where it was written, and clang 19 at the macro's name.
        """
        location = self._location(cursor)
        file, line, column, expanded, written = _String(), c_uint(), c_uint(), c_uint(), c_uint()
        self._presumed(location, byref(file), byref(line), byref(column))
        if self._places_arguments:
            self._expanded(location, None, byref(expanded), None, None)
            self._written(location, None, byref(written), byref(column), None)
        return self._text(file), line.value + written.value - expanded.value, column.value

    def in_system_header(self, cursor: Cursor) -> bool:
        return bool(self._in_system_header(self._location(cursor)))

    def in_main_file(self, cursor: Cursor) -> bool:
        return bool(self._in_main_file(self._location(cursor)))

    def _offset(self, location: _Location) -> int:
        self._written(location, None, None, None, byref(offset := c_uint()))
        return offset.value

    def offset(self, cursor: Cursor) -> int:
        """In bytes, of a declaration's name."""
        return self._offset(self._location(cursor))

    def extent(self, cursor: Cursor) -> tuple[int, int]:
        """The offsets of its first byte, and of the one after its last."""
        whole = self._extent(cursor)
        return self._offset(self._ends[0](whole)), self._offset(self._ends[1](whole))

    def value(self, cursor: Cursor) -> float | None:
        """The value of a constant expression."""
        result = self._evaluate(cursor)
        if not result:
            return None
        read = {_EVALUATED_INTEGER: self._integer, _EVALUATED_FLOAT: self._float}.get(self._result_kind(result))
        value = read(result) if read else None
        self._free_result(result)
        return value


@functools.cache
def load(clang: str, major: int) -> Library:
    """The libclang beside this clang. No other version will do: it could read the source differently."""
    prefix = os.path.dirname(os.path.dirname(os.path.realpath(clang)))
    names = (
        f"libclang-{major}.so.1",
        f"libclang.so.{major}.1",
        f"libclang.so.{major}",
        "libclang.so.13",
        "libclang.so",
    )
    for path in (os.path.join(prefix, folder, name) for name in names for folder in ("lib", "lib64")):
        if os.path.exists(path):
            return Library(path, major)
    raise Fallback(
        "ast", f"there is no libclang in {prefix}/lib ({remedies.install('libclang', major=major, clang=clang)})"
    )


class TranslationUnit:
    """A parsed source. Its cursors are valid for as long as it lives."""

    def __init__(self, library: Library, argv: Sequence[str]) -> None:
        self.library = library
        index, self._unit = library.create_index(0, 0), c_void_p()
        weakref.finalize(self, _free, library, index, self._unit).atexit = False
        words = (c_char_p * len(argv))(*map(os.fsencode, argv))
        if status := library.parse(index, None, words, len(argv), None, 0, _INCOMPLETE, byref(self._unit)):
            raise Fallback("ast", f"libclang could not parse {argv[-1]} (error {status})")
        for number in range(library.diagnostic_count(self._unit)):
            diagnostic = library.diagnostic(self._unit, number)
            if library.severity(diagnostic) >= _ERROR:
                raise Fallback("ast", library.message(diagnostic, 1)[:300])
        self.root: Cursor = library.root(self._unit)

    def cursor_at(self, path: str, line: int, column: int) -> Cursor:
        """The innermost cursor there. Its kind is an invalid one when there is none."""
        library, unit = self.library, self._unit
        location = library.location_in(unit, library.file(unit, os.fsencode(path)), line, column)
        cursor: Cursor = library.cursor_at(unit, location)
        return cursor


def _free(library: Library, index: int, unit: c_void_p) -> None:
    library.free_unit(unit)
    library.free_index(index)
