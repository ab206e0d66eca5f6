"""Choose which similar functions share a body. toolchain/plugin/Size/Similar.h says what is similar."""

from __future__ import annotations

from ccwrap.size.bench import POINTER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ccwrap.size.bench import Bench, Change, Lowered

_MOST_ARGUMENTS = 6
_JUMP, _ARGUMENT = 4, 4  # bytes, at a guess, for each member
_NEIGHBOURS = 24  # the functions that each is compared with


def _arguments(rows: list[list[Any]]) -> int:
    """Constants that differ in the same way are one argument."""
    return len({column for column in zip(*(row[1:] for row in rows), strict=True) if len(set(column)) > 1})


def _promise(rows: list[list[Any]], size: int) -> int:
    count = _arguments(rows)
    return (len(rows) - 1) * size - len(rows) * (_JUMP + _ARGUMENT * count) if count <= _MOST_ARGUMENTS else -size


def groups(bench: Bench) -> list[list[str]]:
    """Each grows from its first member, for as long as that promises more."""
    free, found = bench.movable(), []
    for kind in bench.similar:
        left = [row for row in kind if row[0] in free and not free[row[0]].is_timely]
        while left:
            group, size = [left[0]], bench.lowered[left[0][0]].bytes
            near = sorted(left[1 : 1 + _NEIGHBOURS], key=lambda row: _arguments([left[0], row]))
            for row in near:
                if len(group) == 1 or _promise([*group, row], size) > _promise(group, size):
                    group.append(row)
            is_worth = len(group) > 1 and _promise(group, size) > 0
            found += [[row[0] for row in group]] * is_worth
            left = [row for row in left if row not in group] if is_worth else left[1:]
    return found


def change(bench: Bench, names: list[str]) -> Change:
    name = f"{names[0]}.shared"
    while name in bench.traits or name in bench.own.needed:
        name += "_"
    return {"functions": names, "shared": name}


def is_faithful(bench: Bench, names: list[str], made: list[Lowered]) -> bool:
    """As `Bench.is_faithful`. A callee that differs is called through a pointer."""
    (*stubs, body), own = made, [bench.lowered[name] for name in names]
    calls, jumps = (set[str]().union(*(getattr(each, way) for each in own)) for way in ("calls", "jumps"))
    if not (body.calls - {POINTER} <= calls and body.jumps - {POINTER} <= calls | jumps):
        return False
    if jumps:
        wanted = {each if all(each in other.jumps for other in own) else POINTER for each in jumps}
        if not wanted <= body.jumps or any(stub.calls for stub in stubs):
            return False
    return body.expanded <= min(each.expanded for each in own)


def share(bench: Bench) -> list[Change]:
    """Returns the changes that were kept."""
    changes, kept = [change(bench, names) for names in groups(bench)], []
    for each, made in zip(changes, bench.attempt(changes), strict=True):
        own = [bench.lowered[name] for name in each["functions"]]
        # The outliner has already made one copy of much that they have in common.
        before = sum(one.bytes - one.outlined for one in own) + max(one.outlined for one in own)
        if made and sum(one.bytes for one in made) < before and is_faithful(bench, each["functions"], made):
            kept.append((each, made))
    bench.keep(kept)
    return [each for each, _ in kept]
