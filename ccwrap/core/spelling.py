"""The message for a name that is not one of the known ones."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches  # slow to import, and only errors need it

    names = sorted(known)
    nearest = get_close_matches(name.lower(), names, n=1, cutoff=0.5)
    advice = f"did you mean {nearest[0]!r}?" if nearest else f"use one of {', '.join(names)}"
    return f"unknown {kind} {name!r}; {advice}"
