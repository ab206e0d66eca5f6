"""A function that has a frame must leave it before it can end by jumping to another. A plain call is often shorter.

That is allowed only where no recursion can owe its flat stack to the jump: every chain of jumps that starts there must
be known, and must end.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccwrap.size.bench import Bench, Change

# These do not end by jumping back into the program.
_LIBRARY = frozenset(
    """memcpy memmove memset memcmp memchr strlen strcmp strncmp strcpy strncpy strchr __aeabi_memcpy __aeabi_memcpy4
    __aeabi_memmove __aeabi_memmove4 __aeabi_memset __aeabi_memset4 __aeabi_memclr __aeabi_memclr4""".split()
)


def needless(bench: Bench) -> list[str]:
    """The functions with a frame whose jumps could all be calls."""
    lowered = bench.lowered
    ending = set(_LIBRARY - lowered.keys())
    waiting = [name for name, own in bench.traits.items() if name in lowered and own.is_final]
    while found := [name for name in waiting if lowered[name].jumps <= ending]:
        ending.update(found)
        waiting = [name for name in waiting if name not in ending]
    free = (name for name, own in bench.free().items() if own.smallest and "frame" not in own.pinned)
    return [name for name in free if lowered[name].saved and lowered[name].jumps and name in ending]


def change(name: str) -> Change:
    return {"functions": [name], "steps": ["add=disable-tail-calls=true"]}


def call_instead(bench: Bench) -> list[str]:
    """Returns the functions that this has made smaller."""
    names, kept = needless(bench), []
    for name, made in zip(names, bench.attempt(list(map(change, names))), strict=True):
        own = bench.lowered[name]
        if made and made[0].bytes < own.bytes and made[0].calls <= own.calls | own.jumps:
            kept.append((change(name), made))
    bench.keep(kept)
    return [each["functions"][0] for each, _ in kept]
