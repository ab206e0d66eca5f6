"""Spells arrays that come with their extents: structs in C, class templates of the same layout in C++."""

import re
from collections.abc import Sequence

from .builder import Array, Builder
from .syntax import Loop, accesses, grouped, texts

_EXTENTS = {1: ("size",), 2: ("rows", "cols")}

_SPAN = """template <typename T> class Span {
public:
    Span(INDEX size, T *data) : size_(size), data_(data) {}
    INDEX size() const { return size_; }
    T &operator[](INDEX i) { return data_[i]; }
    const T &operator[](INDEX i) const { return data_[i]; }
    T *begin() const { return data_; }
    T *end() const { return data_ + size_; }

private:
    INDEX size_;
    T *data_;
};

template <typename T> class Matrix {
public:
    INDEX rows() const { return rows_; }
    INDEX cols() const { return cols_; }
    T &operator()(INDEX i, INDEX j) { return data_[i * stride_ + j]; }
    const T &operator()(INDEX i, INDEX j) const { return data_[i * stride_ + j]; }
    Span<T> row(INDEX i) const { return Span<T>(cols_, data_ + i * stride_); }

private:
    INDEX rows_, cols_, stride_;
    T *data_;
};"""


def _struct(array: Array) -> str:
    return f"struct {'vector' if len(array.shape) == 1 else 'matrix'}_{''.join(array.fields)}{array.scalar.tag}"


def definitions(b: Builder, language: str) -> list[str]:
    if language == "c++":
        return [_SPAN.replace("INDEX", b.index)]
    members = {1: "size", 2: "rows, cols, stride"}
    arrays = filter(b.has_record, b.arrays.values())
    return [*{f"{_struct(a)} {{ {b.index} {members[len(a.shape)]}; {a.element} *data; }};": 0 for a in arrays}]


def declaration(array: Array, written: bool, language: str) -> str:
    qualifier = "" if written else "const "
    if language == "c++":
        return f"{qualifier}{'Span' if len(array.shape) == 1 else 'Matrix'}<{array.element}> &{array.name}"
    return f"{qualifier}{_struct(array)} *{array.name}"


def record_argument(b: Builder, array: Array) -> str:
    """The driver's argument for `array`, given its state `s`."""
    extents = {p.name for p in b.extent_parameters}
    shape = [re.sub(r"\w+", lambda word: "s->" * (word[0] in extents) + word[0], extent) for extent in array.shape]
    return f"&({_struct(array)}){{{', '.join([*shape, *shape[1:]])}, (void *)s->{array.name}}}"


def element(array: Array, indices: Sequence[str], language: str) -> str:
    name = array.name
    if len(indices) == 1:
        return f"{name}[{indices[0]}]" if language == "c++" else f"{name}->data[{indices[0]}]"
    if language == "c++":
        return f"{name}({', '.join(indices)})"
    return f"{name}->data[{grouped(indices[0])} * {name}->stride + {grouped(indices[1])}]"


def with_bounds(b: Builder, header: str, node: Loop, language: str) -> str:
    """Makes a loop's header read its extents from the arrays that the loop uses."""
    members: dict[str, str] = {}
    for array in filter(b.has_record, (b.lookup(a.array) for text in texts(node.body) for a in accesses(text))):
        for extent, member in zip(array.shape, _EXTENTS[len(array.shape)], strict=True):
            if not extent.isdigit():
                members.setdefault(extent, array.name + (f".{member}()" if language == "c++" else f"->{member}"))
    return re.sub(r"\w+", lambda word: members.get(word[0], word[0]), header)
