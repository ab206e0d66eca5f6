"""A function's blocks and natural loops, from its text."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

_LABEL = re.compile(r'("[^"]*"|[-\w.$]+):')
_TARGET = re.compile(r'label %("[^"]*"|[-\w.$]+)')


@dataclass(eq=False)
class Loop:
    """Blocks are indices in the function's order. `number` is the loop's name in a Plan."""

    header: int
    latches: list[int]
    blocks: set[int]
    number: int = 0
    parent: Loop | None = None
    children: list[Loop] = field(default_factory=list)

    @property
    def nest(self) -> list[Loop]:
        """This loop and those around it, innermost first."""
        return [self, *self.parent.nest] if self.parent else [self]

    @property
    def height(self) -> int:
        return 1 + max((child.height for child in self.children), default=0)


class ControlFlow:
    def __init__(self, text: str) -> None:
        self.blocks = text.split("\n\n")
        index = {match[1]: i for i, block in enumerate(self.blocks) if (match := _LABEL.match(block))}
        self.successors = [[index[t] for t in _TARGET.findall(block) if t in index] for block in self.blocks]
        self.predecessors: list[list[int]] = [[] for _ in self.blocks]
        self.order, back_edges = self._search()
        for block in self.order:
            for successor in self.successors[block]:
                self.predecessors[successor].append(block)
        found = (self._natural_loop(header, latches) for header, latches in sorted(back_edges.items()))
        self.loops = [loop for loop in found if loop]
        for number, loop in enumerate(self.loops):
            loop.number = number
        self.loop_of: dict[int, Loop] = {}  # each block's innermost loop
        for loop in sorted(self.loops, key=lambda loop: -len(loop.blocks)):
            loop.parent = self.loop_of.get(loop.header)
            if loop.parent:
                loop.parent.children.append(loop)
            self.loop_of.update(dict.fromkeys(loop.blocks, loop))

    @property
    def parents(self) -> list[int]:
        """By loop, the number of the one around it, or -1."""
        return [loop.parent.number if loop.parent else -1 for loop in self.loops]

    def nests(self, numbers: tuple[int, ...] = ()) -> list[Loop]:
        """The loops with these numbers, or with none given every outermost loop that holds another."""
        if numbers:
            return [self.loops[number] for number in numbers]
        return [loop for loop in self.loops if loop.children and not loop.parent]

    def exits(self, loop: Loop) -> list[int]:
        """The blocks from which control can leave the loop."""
        return [block for block in sorted(loop.blocks) if not loop.blocks.issuperset(self.successors[block])]

    def _search(self) -> tuple[list[int], dict[int, list[int]]]:
        """Reverse post-order, and the sources of the edges that go back to each block."""
        finished: list[int] = []
        back_edges: dict[int, list[int]] = {}
        on_path = {0: True}
        stack = [(0, iter(self.successors[0]))]
        while stack:
            block, rest = stack[-1]
            successor = next(rest, None)
            if successor is None:
                on_path[block] = False
                finished.append(stack.pop()[0])
            elif successor not in on_path:
                on_path[successor] = True
                stack.append((successor, iter(self.successors[successor])))
            elif on_path[successor] and block not in back_edges.setdefault(successor, []):
                back_edges[successor].append(block)
        return finished[::-1], back_edges

    def _natural_loop(self, header: int, latches: list[int]) -> Loop | None:
        """None for a cycle with a second entry, which LLVM does not treat as a loop either."""
        blocks, pending = {header}, list(latches)
        while pending:
            block = pending.pop()
            if block == 0:
                return None
            if block not in blocks:
                blocks.add(block)
                pending += self.predecessors[block]
        return Loop(header, latches, blocks)

    def invariant_uses(self, pattern: re.Pattern[str]) -> list[int]:
        """For each block, how often the value that the pattern captures is made outside the block's loop."""
        made = {loop: "\n".join(self.blocks[block] for block in loop.blocks) for loop in self.loops}
        return [
            sum(f"  {name} = " not in made[self.loop_of[at]] for name in pattern.findall(text))
            if at in self.loop_of
            else 0
            for at, text in enumerate(self.blocks)
        ]
