"""What a kernel's expressions and the functions that it calls do, and what makes it unsafe to coarsen."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from ccwrap.opencl.rule import Refusal
from ccwrap.opencl.syntax import Function, Node, Program, Variable
from ccwrap.program.syntax.library import Kind

IDS = ("get_global_id", "get_local_id")
SIZES = ("get_global_size", "get_local_size", "get_enqueued_local_size")
_OF_GROUPS = ("get_local_id", "get_local_size", "get_enqueued_local_size", "get_group_id", "get_num_groups")
_COLLECTIVE = re.compile(r"(work_group_)?barrier|async_work_group_(strided_)?copy|wait_group_events")
_ORDERLESS = re.compile(r"atom(ic)?_(fetch_)?(add|sub|inc|dec|min|max|and|or|xor)(_explicit)?")
_UNKNOWN = re.compile(
    r".*(sub_group|work_group_|_linear_id|_pipe|enqueue_|_event|printf|ndrange_|get_kernel_|asm).*|__.*"
)
_HARMLESS = re.compile(r"vloada?_?(half)?\d*|__builtin_(astype|expect|fabs|sqrt|inf|huge_val|nan)f?|prefetch")
_OWN_NAME = re.compile(r"\b__(func|FUNCTION|PRETTY_FUNCTION)__\b")
_STRING, _INITIALISERS = 109, 119  # values of CXCursorKind
_TRANSPARENT = (Kind.OTHER_EXPRESSION, Kind.PARENTHESES)


def stripped(node: Node) -> Node:
    """Without parentheses and implicit conversions."""
    while len(node.children) == 1 and (node.kind == Kind.PARENTHESES or is_implicit(node)):
        node = node.children[0]
    return node


def is_implicit(node: Node) -> bool:
    extents = [(child.start, child.end) for child in node.children]
    return node.kind == Kind.OTHER_EXPRESSION and extents == [(node.start, node.end)]


def root(place: Node) -> Variable | None:
    """The private variable that this lvalue is a part of. None if it lies in memory."""
    if place.kind == Kind.NAME:
        return place.variable if place.variable and not place.variable.is_shared else None
    if place.kind == Kind.SUBSCRIPT:
        base = stripped(next((child for child in place.children if child.is_pointer), place.children[0]))
        return None if base.is_pointer else root(base)
    if place.kind in (*_TRANSPARENT, Kind.MEMBER) and len(place.children) == 1:
        inner = place.children[0]
        return root(inner) if place.kind == Kind.PARENTHESES or not inner.is_pointer else None
    return None


def _is_plain(place: Node) -> bool:
    """Whether `root` can tell where this lvalue lies."""
    if place.kind == Kind.SUBSCRIPT:
        base = stripped(next((child for child in place.children if child.is_pointer), place.children[0]))
        return base.is_pointer or _is_plain(base)
    if place.kind in (*_TRANSPARENT, Kind.MEMBER) and len(place.children) == 1:
        inner = place.children[0]
        return (place.kind != Kind.PARENTHESES and inner.is_pointer) or _is_plain(inner)
    return place.kind in (Kind.NAME, Kind.CALL, _STRING) or (place.kind, place.name) == (Kind.UNARY, "*")


def _places(node: Node) -> Iterator[Node]:
    """The lvalues in it that are written, or to which a pointer is made."""
    for each in node.nodes:
        if is_write(each) or (each.kind, each.name) == (Kind.UNARY, "&"):
            yield each.children[0]
        elif each.is_array and each.kind != _INITIALISERS:
            yield each


def is_write(node: Node) -> bool:
    return node.kind == Kind.COMPOUND_ASSIGNMENT or (node.kind != Kind.CALL and node.name in ("=", "++", "--"))


def written(node: Node) -> set[Variable]:
    """The private variables that it assigns to."""
    return {variable for each in node.nodes if is_write(each) and (variable := root(each.children[0]))}


def escaping(node: Node) -> Iterator[Variable]:
    """The private variables whose addresses it takes."""
    indexed = {stripped(child) for each in node.of_kind(Kind.SUBSCRIPT) for child in each.children}
    for each in node.nodes:
        is_taken = each.kind == Kind.UNARY and each.name == "&"
        if is_taken or (each.is_array and stripped(each) not in indexed):
            if variable := root(each.children[0] if is_taken else each):
                yield variable


class Effects:
    """Of one kernel and all that it calls. Raises Refusal."""

    def __init__(self, program: Program, kernel: Function, dimension: int) -> None:
        self.program, self.kernel, self.dimension = program, kernel, dimension
        self.functions: dict[str, Function] = {}  # each after those that it calls
        self._gather(kernel, ())
        self.is_collective, self.needs_lane = cache(self._is_collective), cache(self._needs_lane)
        self.differs, self.stores = cache(self._differs), cache(self._stores)
        if program.has_state:
            raise Refusal("the program has a global variable, which a second build of it would not share")
        if program.expanded.is_loose and re.search(r"\b(float|double|half)", program.text):
            raise Refusal("its build options let the compiler reorder arithmetic, so results could change")
        for function in self.functions.values():
            self._check(function)

    def _gather(self, function: Function, callers: tuple[str, ...]) -> None:
        if function.name in callers:
            raise Refusal(f"{function.name} is recursive")
        for call in function.body.of_kind(Kind.CALL):
            if call.name not in self.functions and (callee := self.program.function(call.name)):
                self._gather(callee, (*callers, function.name))
        self.functions[function.name] = function

    def _check(self, function: Function) -> None:
        nodes = function.body.nodes
        if function.is_kernel and function is not self.kernel:
            raise Refusal(f"it calls another kernel, {function.name}")
        for kinds, what in ((Kind.GOTO, Kind.LABEL), "goto"), ((Kind.ASSEMBLY,), "assembly"):
            if any(node.kind in kinds for node in nodes):
                raise Refusal(f"{function.name} uses {what}")
        if any(not child.is_expression for node in nodes if node.is_expression for child in node.children):
            raise Refusal(f"{function.name} has a statement inside an expression")
        if any(
            node.kind in (Kind.SUBSCRIPT, Kind.UNARY, Kind.MEMBER) and self._is_volatile(node, nodes) for node in nodes
        ):
            raise Refusal(f"{function.name} uses volatile memory, through which work-items may wait for each other")
        if name := _OWN_NAME.search(self.program.of(function.body)):
            raise Refusal(f"{function.name} uses {name[0]}, which would change with its name")
        for place in (place for place in _places(function.body) if not _is_plain(place)):
            raise Refusal(f"it is not known where `{self.program.of(place)[:60]}` lies, which may be changed")
        statements = {stripped(child) for node in nodes if _holds_statements(node) for child in _statements(node)}
        for call in (call for call in function.body.of_kind(Kind.CALL) if call.name not in self.functions):
            if call.name.startswith("atom") and not (_ORDERLESS.fullmatch(call.name) and call in statements):
                raise Refusal(f"what {call.name} gives depends on the order of the work-items")
            if call.name.startswith("atom") and re.search("float|double|half", call.type):
                raise Refusal(f"{call.name} on floating point rounds by the order of the work-items")
            is_known = _COLLECTIVE.fullmatch(call.name) or _HARMLESS.fullmatch(call.name) or call.name in SIZES
            if not is_known and (not call.name or _UNKNOWN.fullmatch(call.name)):
                raise Refusal(f"it calls {call.name or 'a block'}")

    @staticmethod
    def _is_volatile(node: Node, nodes: list[Node]) -> bool:
        """Taking the address of one, for an atomic function, is no access."""
        if node.is_pointer or not re.search(r"\bvolatile\b", node.type) or root(node):
            return False
        return not any(
            each.name == "&" and stripped(each.children[0]) is node for each in nodes if each.kind == Kind.UNARY
        )

    @property
    def uses_groups(self) -> bool:
        nodes = [node for function in self.functions.values() for node in function.node.nodes]
        has_local = any(re.search(r"\b__local\b", node.type) for node in nodes)
        return has_local or self.is_collective(self.kernel.body) or any(node.name in _OF_GROUPS for node in nodes)

    def callee(self, node: Node) -> Function | None:
        return self.functions.get(node.name) if node.kind == Kind.CALL else None

    def _below(self, node: Node) -> list[Node]:
        return [*node.children, *([callee.body] if (callee := self.callee(node)) else [])]

    def asks(self, node: Node, names: tuple[str, ...]) -> bool:
        """Whether it calls one of these work-item functions, for what may be the coarsened dimension."""
        is_call = node.kind == Kind.CALL and node.name in names and not self.callee(node)
        return is_call and node.children[1].value in (None, self.dimension)

    def _is_collective(self, node: Node) -> bool:
        """A whole group must do it together, as with a barrier."""
        is_own = node.kind == Kind.CALL and _COLLECTIVE.fullmatch(node.name)
        return bool(is_own) or any(map(self.is_collective, self._below(node)))

    def _needs_lane(self, node: Node) -> bool:
        """Its text must change."""
        return self.asks(node, (*IDS, *SIZES)) or any(map(self.needs_lane, self._below(node)))

    def _differs(self, node: Node) -> bool:
        """Between merged work-items, even when its variables do not."""
        return self.asks(node, IDS) or any(map(self.differs, self._below(node)))

    def _stores(self, node: Node) -> bool:
        """It may change anything but the private variables that it names."""
        if node.kind == Kind.CALL and not (self.callee(node) or _COLLECTIVE.fullmatch(node.name)):
            has_pointer = any(each.is_pointer for each in node.children[1:]) and not _HARMLESS.fullmatch(node.name)
            if has_pointer or re.match(r"write_image|.*fence", node.name):
                return True
        return (is_write(node) and not root(node.children[0])) or any(map(self.stores, self._below(node)))


def _holds_statements(node: Node) -> bool:
    return not node.is_expression and node.kind not in (Kind.VARIABLE, Kind.RETURN)


def _statements(node: Node) -> list[Node]:
    """Its children whose values are thrown away."""
    if node.kind == Kind.BLOCK:
        return node.children
    return (
        node.children[:1] if node.kind == Kind.DO else node.children[1:] if node.kind == Kind.IF else node.children[-1:]
    )
