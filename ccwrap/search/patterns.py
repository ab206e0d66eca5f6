"""Frequent subsequences by PrefixSpan, with their support and summed gain."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from ccwrap.search.problem import Point


class Tree:
    """A frequent subsequence, under which are those that are one element longer.

    A sequence has exponentially many subsequences, so a branch is mined only when it is looked at.
    """

    def __init__(self, projection: list[tuple[Point, float]], min_support: int) -> None:
        self._projection = projection  # of each sequence that holds the pattern: what follows it, and the gain
        self._min_support = min_support
        self.support = len(projection)
        self.gain = sum(gain for _, gain in projection)

    @cached_property
    def children(self) -> dict[int, Tree]:
        projections = defaultdict(list)
        for rest, gain in self._projection:
            for number in dict.fromkeys(rest):
                projections[number].append((rest[rest.index(number) + 1 :], gain))
        return {
            number: Tree(projection, self._min_support)
            for number, projection in sorted(projections.items())
            if len(projection) >= self._min_support
        }

    def extensions(self, piece: Point) -> dict[int, float]:
        """The elements that frequently come after `piece`, each with its average gain."""
        node = self
        for number in piece:
            if number not in node.children:
                return {}
            node = node.children[number]
        return {number: child.gain / child.support for number, child in node.children.items()}


class Patterns:
    """The prefix and suffix trees of a database of sequences and their gains."""

    def __init__(self, database: Mapping[Point, float], min_support: int = 2) -> None:
        self.prefixes = Tree(list(database.items()), min_support)
        self.suffixes = Tree([(sequence[::-1], gain) for sequence, gain in database.items()], min_support)

    def after(self, piece: Point) -> dict[int, float]:
        return self.prefixes.extensions(piece)

    def before(self, piece: Point) -> dict[int, float]:
        return self.suffixes.extensions(piece[::-1])
