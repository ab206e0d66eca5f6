"""A loop statement as a tree of tokens, without the nodes that mean nothing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from ccwrap.program.syntax import tokens
from ccwrap.program.syntax.library import EXPRESSIONS, FUNCTIONS, LOOPS, STATEMENTS, Cursor, Kind, Library
from ccwrap.program.syntax.owners import runs_once

MAX_DEPTH = 120  # of cursors; it keeps every walk of a tree within Python's limit on recursion
_VARIABLES = frozenset({Kind.VARIABLE, Kind.PARAMETER, Kind.OTHER_DECLARATION})  # the last is a structured binding
_LITERALS = (Kind.INTEGER, Kind.FLOAT, Kind.CHARACTER, Kind.BOOLEAN, Kind.SIZE_OF)
_CASTS = (Kind.CAST, Kind.STATIC_CAST, Kind.REINTERPRET_CAST, Kind.CONST_CAST, Kind.FUNCTIONAL_CAST)


@dataclass(frozen=True, eq=False)
class Variable:
    token: str  # of the node that stands for its declaration, when that is outside the loops


@dataclass(eq=False, slots=True)
class Node:
    kind: str
    detail: str = ""  # an operator, a literal's bucket or a library function's class
    type: str = ""
    children: list[Node] = field(default_factory=list)
    variable: Variable | None = None  # the one that it names or declares

    @property
    def token(self) -> str:
        return ":".join(filter(None, (self.kind, self.detail, self.type)))

    @property
    def writes(self) -> bool:
        """Whether it changes its first child."""
        return self.detail in tokens.ASSIGNMENTS or self.detail in tokens.STEPS


class Reader:
    """Reads the trees of one graph. `loops` has the node of each loop statement that it has met."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.loops: dict[int, Node] = {}
        self._depth = 0
        self._types: dict[int, str] = {}
        self._variables: dict[int, Variable] = {}
        self._callees: dict[int, tuple[str, str]] = {}
        self._readers: dict[int, Callable[[Cursor], Node | None]] = {
            **dict.fromkeys(_VARIABLES, self._declaration),
            **dict.fromkeys(_LITERALS, self._literal),
            **dict.fromkeys((*_CASTS, Kind.COMPOUND_LITERAL), self._cast),
            **dict.fromkeys(LOOPS, self._loop),
            **dict.fromkeys((Kind.BINARY, Kind.COMPOUND_ASSIGNMENT), self._binary),
            **dict.fromkeys((Kind.BLOCK, Kind.DECLARATIONS, Kind.OTHER_STATEMENT), self._sequence),
            **dict.fromkeys((Kind.OTHER_EXPRESSION, Kind.PARENTHESES), self._wrapper),
            Kind.UNARY: self._unary,
            Kind.NAME: self._name,
            Kind.MEMBER: self._member,
            Kind.CALL: self._call,
        }

    def read(self, cursor: Cursor) -> Node | None:
        """None for what only spells a type, a scope or an attribute."""
        kind = cursor.kind
        reader = self._readers.get(kind)
        if not (reader or kind in EXPRESSIONS or kind in STATEMENTS):
            return None
        if self._depth == MAX_DEPTH:
            return Node("expression")
        self._depth += 1
        node = reader(cursor) if reader else self._plain(cursor)
        self._depth -= 1
        return node

    def _children(self, cursor: Cursor) -> list[Node]:
        return list(filter(None, map(self.read, self.library.children(cursor))))

    def _type(self, cursor: Cursor, arrays: bool = False) -> str:
        """An array that is used is as good as a pointer, so only declarations tell the two apart."""
        type_ = self.library.type(cursor)
        name = self._types.get(type_.identity)
        if name is None:
            name = self._types[type_.identity] = tokens.coarse_type(self.library, type_)
        return "ptr" if name == "array" and not arrays else name

    def _plain(self, cursor: Cursor) -> Node:
        if cursor.kind in EXPRESSIONS:
            return Node(tokens.KINDS.get(cursor.kind, "expression"), "", self._type(cursor), self._children(cursor))
        return Node(tokens.KINDS.get(cursor.kind, "statement"), children=self._children(cursor))

    def _loop(self, cursor: Cursor) -> Node:
        node = self._plain(cursor)
        if runs_once(self.library, cursor):
            return node.children[0]
        if cursor.kind == Kind.RANGE_FOR:
            node.children[0].children = []  # its initialiser reads the compiler's own iterator
        self.loops[cursor.statement] = node
        return node

    def _sequence(self, cursor: Cursor) -> Node:
        children = [child for child in self._children(cursor) if child.kind != "empty"]
        if len(children) > 1:
            return Node(tokens.KINDS.get(cursor.kind, "statement"), children=children)
        return children[0] if children else Node("empty")

    def _wrapper(self, cursor: Cursor) -> Node | None:
        """Parentheses, or what libclang does not name: mostly implicit conversions and temporaries."""
        children = self._children(cursor)
        if len(children) == 1:
            return self._converted(children[0], self._type(cursor))
        return Node("expression", "", self._type(cursor), children)

    def _cast(self, cursor: Cursor) -> Node | None:
        children = self._children(cursor)  # all but the last are part of the type, as in `(float (*)[n])`
        return self._converted(children[-1], self._type(cursor)) if children else Node("expression")

    @staticmethod
    def _converted(node: Node, type_: str) -> Node:
        if node.type == type_ or node.kind == "function" or type_ == "void":
            return node
        if node.kind == "literal":
            return Node("literal", node.detail, type_)
        return Node("convert", "", type_, [node])

    def _literal(self, cursor: Cursor) -> Node:
        detail = "size" if cursor.kind == Kind.SIZE_OF else tokens.bucket(self.library.value(cursor))
        return Node("literal", detail, self._type(cursor))

    def _binary(self, cursor: Cursor) -> Node:
        symbol = self.library.binary_spelling(self.library.binary_operator(cursor))
        kind = "assign" if symbol in tokens.ASSIGNMENTS else "binary"
        return Node(kind, symbol, self._type(cursor), self._children(cursor))

    def _unary(self, cursor: Cursor) -> Node:
        symbol = self.library.unary_spelling(self.library.unary_operator(cursor))
        children = self._children(cursor)
        if symbol in ("+", "__extension__") and children:
            return children[0]
        return Node("unary", symbol, self._type(cursor), children)

    def _variable(self, declaration: Cursor) -> Variable:
        variable = self._variables.get(declaration.declaration)
        if not variable:
            storage = tokens.STORAGE.get(declaration.kind)
            storage = storage or ("global" if self.library.is_global(declaration) == 1 else "local")
            variable = Variable(f"{storage}:{self._type(declaration, arrays=storage != 'parameter')}")
            first = self.library.first_declaration(declaration).declaration
            variable = self._variables[declaration.declaration] = self._variables.setdefault(first, variable)
        return variable

    def _declaration(self, cursor: Cursor) -> Node:
        children = []
        if cursor.kind == Kind.OTHER_DECLARATION:
            children = self._children(cursor)
        elif initialiser := self.read(self.library.initialiser(cursor)):
            children = [initialiser]
        type_ = self._type(cursor, arrays=cursor.kind != Kind.PARAMETER)
        return Node("declare", "", type_, children, self._variable(cursor))

    def _name(self, cursor: Cursor) -> Node:
        target = self.library.referenced(cursor)
        if target.kind in _VARIABLES or target.kind in tokens.STORAGE:
            return Node("variable", "", self._type(cursor), variable=self._variable(target))
        if target.kind == Kind.ENUMERATOR:
            return Node("literal", tokens.bucket(self.library.enumerator_value(target)), self._type(cursor))
        if target.kind in FUNCTIONS:
            return Node("function")
        if target.kind == Kind.OVERLOADS:
            return self._unresolved(target)
        return Node("expression", "", self._type(cursor))

    def _unresolved(self, overloads: Cursor) -> Node:
        """In a template, the name of a function that the arguments' types will choose."""
        name = self.library.spelling(overloads)
        if symbol := tokens.overloaded_operator(name):
            return Node("function", symbol)
        count = self.library.overload_count(overloads) if tokens.call_class(name) else 0
        standard = any(self.library.in_system_header(self.library.overload(overloads, i)) for i in range(count))
        return Node("function", tokens.call_class(name) if standard else "")

    def _member(self, cursor: Cursor) -> Node:
        target = self.library.referenced(cursor)
        base = [child for child in self._children(cursor)[:1] if child.kind != "this"]
        if target.kind in FUNCTIONS:
            return Node("function", children=base)
        if not base and target.kind in (Kind.FIELD, Kind.VARIABLE):
            return Node("variable", "", self._type(cursor), variable=self._variable(target))
        return Node("member", "", self._type(cursor), base)

    def _callee(self, function: Cursor) -> tuple[str, str]:
        """The kind and the detail of a call to it."""
        if function.declaration not in self._callees:
            name = self.library.spelling(function)
            if function.kind == Kind.CONSTRUCTOR:
                found = "construct", ""
            elif symbol := tokens.overloaded_operator(name):
                found = "operator", symbol
            elif function.kind != Kind.FUNCTION:
                found = "method", ""
            else:
                group = tokens.call_class(name)
                found = "call", group if group and self._is_standard(function, name) else ""
            self._callees[function.declaration] = found
        return self._callees[function.declaration]

    def _is_standard(self, function: Cursor, name: str) -> bool:
        """False for the user's own function that happens to have a library function's name."""
        unified = self.library.unified_name(function)
        if name.startswith("__") or unified.startswith("c:@N@std@"):
            return True
        definition = self.library.definition(function)
        return unified == f"c:@F@{name}" and (
            definition.kind != Kind.FUNCTION or self.library.in_system_header(definition)
        )

    def _call(self, cursor: Cursor) -> Node:
        target, children, type_ = self.library.referenced(cursor), self._children(cursor), self._type(cursor)
        kind, detail = self._callee(target) if target.kind in FUNCTIONS else ("call", "")
        if kind == "construct":
            copies = len(children) == 1 and children[0].type == type_
            return children[0] if copies else Node(kind, "", type_, children)
        # The callee comes first or, for an operator, second. A method's object takes its place.
        for position, callee in enumerate(children[:2]):
            is_operator = bool(callee.detail) and not callee.detail.isalpha()
            if callee.kind == "function" and (position == 0 or kind == "operator" or is_operator):
                children[position : position + 1] = callee.children
                detail = detail or callee.detail
                if is_operator:  # unresolved, and a call only because some overload happens to be in sight
                    kind = "assign" if detail in tokens.ASSIGNMENTS else "binary" if children[1:] else "unary"
                break
        return Node(kind, detail, type_, [] if detail == "assertion" else children)  # which would hold __LINE__
