"""What the benchmarks print, in the form that the figures page takes."""

from __future__ import annotations

from collections import Counter


def head(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def counts(found: Counter[str]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in (+found).most_common()) or "none"
