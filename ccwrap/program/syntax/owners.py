"""Find the loop statement that owns each IR loop."""

from __future__ import annotations

import heapq
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ccwrap.program.flow import ControlFlow, Loop
from ccwrap.program.syntax.library import (
    DECLARATIONS,
    EXPRESSIONS,
    FUNCTIONS,
    STATEMENTS,
    Cursor,
    Kind,
    Library,
    TranslationUnit,
)
from ccwrap.program.syntax.sites import Site

_SCOPES = frozenset(
    {Kind.NAMESPACE, Kind.LINKAGE, Kind.STRUCT, Kind.UNION, Kind.CLASS, Kind.CLASS_TEMPLATE}
    | {Kind.PARTIAL_SPECIALISATION}
)
_HOLDERS = FUNCTIONS | {Kind.VARIABLE, Kind.FIELD}  # a lambda can stand in an initialiser
_LAMBDA = "operator"


@dataclass(eq=False)
class Statement:
    """A source loop, with the loops inside it."""

    cursor: Cursor
    file: str  # without its folder, which libclang and the line tables spell differently
    line: int
    column: int
    depth: int
    children: list[Statement]


def runs_once(library: Library, loop: Cursor) -> bool:
    """Whether this is the `do ... while (0)` that macros wrap themselves in."""
    if loop.kind != Kind.DO:
        return False
    condition = library.children(loop)[-1]
    while (
        condition.kind in (Kind.OTHER_EXPRESSION, Kind.PARENTHESES) and len(inner := library.children(condition)) == 1
    ):
        condition = inner[0]
    return condition.kind in (Kind.INTEGER, Kind.BOOLEAN) and library.value(condition) == 0


def in_running_order(flow: ControlFlow) -> list[Loop]:
    """A loop before those that it leads to, and otherwise as numbered: the nearest to the source's order."""
    rank = {block: position for position, block in enumerate(flow.order)}
    waiting = {block: sum(rank[other] < rank[block] for other in flow.predecessors[block]) for block in rank}
    placed: dict[int, int] = {}
    ready = [0]
    while ready:
        block = heapq.heappop(ready)
        placed[block] = len(placed)
        for successor in flow.successors[block]:
            if rank[successor] > rank[block]:
                waiting[successor] -= 1
                if not waiting[successor]:
                    heapq.heappush(ready, successor)
    return sorted(flow.loops, key=lambda loop: placed[loop.header])


def _stem(name: str) -> str:
    """A function's name without template arguments, an operator's symbol or an outlined part's suffix."""
    return re.split(r"[^\w~$]", name, maxsplit=1)[0]


class Finder:
    def __init__(self, unit: TranslationUnit) -> None:
        self.unit = unit
        self.library = unit.library
        self._scanned: dict[int, list[Statement]] = {}

    def owners(self, loops: Sequence[Loop], sites: Sequence[Site | None]) -> dict[Loop, Statement]:
        """`loops` are in running order, and `sites` by number."""
        groups: dict[Site, list[Loop]] = {}
        for loop in loops:
            if site := sites[loop.number]:
                groups.setdefault(site, []).append(loop)
        owners: dict[Loop, Statement] = {}
        for site, group in groups.items():
            found = (_at(site, self._statements(holder)) for holder in self._holders(site))
            if statements := next(filter(None, found), None):
                outermost = [loop for loop in group if not any(outer in group for outer in loop.nest[1:])]
                owners.update(_Alignment(site, group).pairs(outermost, statements))
        return {loop: owners[loop] for loop in loops if loop in owners}

    def _holders(self, site: Site) -> Iterator[Cursor]:
        """The declarations that may hold the site, the likeliest first."""
        library, name = self.library, _stem(site.function)
        around = []
        cursor = self.unit.cursor_at(site.file, site.line, site.column or 1)
        while cursor.kind in DECLARATIONS or cursor.kind in EXPRESSIONS or cursor.kind in STATEMENTS:
            if cursor.kind in _HOLDERS:
                around.append(cursor)
            cursor = library.parent(cursor)
        if name == _LAMBDA or any(_stem(library.spelling(holder)) == name for holder in around):
            yield from self._patterns(around[-1]) if around else ()
        # A location misleads after #line, in a file that is included twice, and in a macro that defines functions.
        yield from self._users_declarations.get(name, [])
        yield from around[-1:]
        if name == _LAMBDA:
            for holders in self._users_declarations.values():
                yield from holders

    def _patterns(self, function: Cursor) -> Iterator[Cursor]:
        """Its templates, the most general first, then itself.

        A location can lead to any instantiation of a constexpr function, and not only to the one that is sought.
        """
        template = self.library.template(function)
        if template.kind in FUNCTIONS:
            yield from self._patterns(template)
        definition = self.library.definition(function)
        yield definition if definition.kind in FUNCTIONS else function

    @cached_property
    def _users_declarations(self) -> dict[str, list[Cursor]]:
        """By name. Nothing in a system header is entered."""
        found: dict[str, list[Cursor]] = {}
        scopes = [self.unit.root]
        for scope in scopes:
            for cursor in self.library.children(scope):
                if (cursor.kind in _SCOPES or cursor.kind in _HOLDERS) and not self.library.in_system_header(cursor):
                    if cursor.kind in _SCOPES:
                        scopes.append(cursor)
                    else:
                        found.setdefault(_stem(self.library.spelling(cursor)), []).append(cursor)
        return found

    def _statements(self, holder: Cursor) -> list[Statement]:
        if holder.declaration not in self._scanned:
            self._scanned[holder.declaration] = self._scan(holder, 0)
        return self._scanned[holder.declaration]

    def _scan(self, parent: Cursor, depth: int) -> list[Statement]:
        found = []
        for cursor in self.library.loops(parent):
            if runs_once(self.library, cursor):
                found += self._scan(cursor, depth)
            else:
                file, line, column = self.library.position(cursor)
                found.append(
                    Statement(cursor, os.path.basename(file), line, column, depth, self._scan(cursor, depth + 1))
                )
        return found


def _at(site: Site, statements: list[Statement]) -> list[Statement]:
    """The outermost of these loops, and of those inside them, that stand at the site."""
    found = []
    for statement in statements:
        here = statement.line == site.line and site.column in (0, statement.column)
        found += (
            [statement] if here and statement.file == os.path.basename(site.file) else _at(site, statement.children)
        )
    return found


class _Alignment:
    """Pairs the IR loops of one site with its statements. A macro can put a whole nest on one site.

    Nesting and order decide. That is exact unless the optimiser has removed, copied or swapped some of
    these loops; then it is a guess among the macro's loops.
    """

    def __init__(self, site: Site, group: list[Loop]) -> None:
        self.site = site
        self.group = group

    def _inside(self, loop: Loop) -> list[Loop]:
        found = (
            inner for child in loop.children for inner in ([child] if child in self.group else self._inside(child))
        )
        return sorted(found, key=self.group.index)

    def _loop_height(self, loop: Loop) -> int:
        return 1 + max(map(self._loop_height, self._inside(loop)), default=0)

    def _height(self, statement: Statement) -> int:
        return 1 + max(map(self._height, _at(self.site, statement.children)), default=0)

    def pairs(self, loops: list[Loop], statements: list[Statement]) -> Iterator[tuple[Loop, Statement]]:
        heights = [self._height(statement) for statement in statements]
        for position, loop in enumerate(loops):
            height, expected = self._loop_height(loop), position * len(statements) // len(loops)
            chosen = expected
            if len(loops) != len(statements):
                misfits = [(other < height, abs(other - height), abs(i - expected)) for i, other in enumerate(heights)]
                chosen = misfits.index(min(misfits))
            statement = statements[chosen]
            yield loop, statement
            yield from self.pairs(self._inside(loop), _at(self.site, statement.children) or [statement])
