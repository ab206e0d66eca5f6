"""Python's end of the trials inside one compile. toolchain/plugin/Size/Bench.h lists the orders."""

from __future__ import annotations

from ccwrap.core import quick_json
from ccwrap.size.objects import Object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    Change = dict[str, Any]

POINTER = "*"  # stands for whatever is called through one
_REST_OF_A_COMPILE = "globaldce,constmerge,rel-lookup-table-converter"


class Lowered:
    """What the code generator has made of one function. `bytes` is without outlining, which saved `outlined`."""

    def __init__(self, size: int, facts: dict[str, Any]) -> None:
        self.outlined: int = facts["outlined"]
        self.expanded: int = facts["expanded"]  # selects that have become branches
        self.bytes = size + self.outlined
        self.calls, self.jumps = set[str](facts["calls"]), set[str](facts["jumps"])
        # Instructions, branches, jumps, calls, moves, constants, uses of the stack, the frame's bytes, saved registers.
        self.counts: list[int] = facts["counts"]
        self.branches, self.frame, self.saved = self.counts[1], self.counts[7], self.counts[8]


class Made(Object):
    """An object of the bench's. `spoke` says that the code generator had a message."""

    def __init__(self, answer: bytes) -> None:
        head, _, content = answer.partition(b"\n")
        super().__init__(content)
        facts = quick_json.loads(head)
        self.spoke: bool = facts["spoke"]
        sizes = self.functions
        found = facts["functions"].items()
        self.lowered: dict[str, Lowered] = {name: Lowered(sizes[name], own) for name, own in found if name in sizes}


class Traits:
    """Of a function's IR. `frozen` and `pinned` are reasons, as toolchain/plugin/Size/Traits.h gives them."""

    frozen: str
    pinned: str
    chooses: bool
    smallest: bool  # it is built with -Oz
    unwinds: bool
    is_final: bool  # no linker puts another in its place
    may_outline: bool  # its code may move into a new function
    may_share_saves: bool
    may_share_repeats: bool
    only_calls: int  # the calls without which it would be gone, if any
    # Instructions, blocks, loops, their depth, instructions and calls in them, phis, loads, stores, addresses, calls,
    # selects, cases, variables, 64-bit values, globals, large constants, and values that leave their block.
    shape: list[int]
    calls: list[tuple[int, str, int]]  # those that could be inlined: the number, the callee and LLVM's estimate

    def __init__(self, facts: dict[str, Any]) -> None:
        self.__dict__.update(facts)
        self.size = self.shape[0]
        self.is_timely = not self.smallest and self.shape[2] > 0  # its speed still matters much


class Bench:
    """`ask` gives the plugin an order. `lowered` and `traits` follow the module as changes are kept."""

    def __init__(self, ask: Callable[[bytes], bytes], architecture: str, family: str, is_link: bool) -> None:
        self._ask, self._rest = ask, "globaldce" if is_link else _REST_OF_A_COMPILE
        self.own: Made = self.whole()
        self.lowered: dict[str, Lowered] = dict(self.own.lowered)
        self.traits: dict[str, Traits] = {}
        self.similar: list[list[list[Any]]] = []
        self.architecture, self.family = architecture, family
        self.trials = 0
        self.is_spoilt = False  # a change has turned out otherwise than on trial

    def _order(self, verb: str, **values: object) -> bytes:
        return self._ask(quick_json.dumps({"order": verb, **values}).encode())

    def do(self, verb: str, **values: object) -> Any:
        return quick_json.loads(self._order(verb, **values) or b"null")

    def whole(self) -> Made:
        return Made(self._order("whole", passes=self._rest))

    def survey(self, small: int = 0, few: int = 0) -> None:
        found = self.do("survey", small=small, few=few)
        self.traits = {name: Traits(facts) for name, facts in found["functions"].items()}
        self.similar = found["similar"]

    def attempt(self, changes: Sequence[Change]) -> list[list[Lowered]]:
        """For each change its functions and then any shared body, or nothing if it is unfit."""
        if not changes:
            return []
        self.trials += len(changes)
        made, found = Made(self._order("try", changes=changes)).lowered, []
        for number, change in enumerate(changes):
            names = [f"ccwrap.{number}.{each}" for each in range(len(change["functions"]))]
            names += [f"ccwrap.{number}"] * (len(names) > 1)
            found.append([made[name] for name in names] if all(name in made for name in names) else [])
        return found

    def measure(self, names: Sequence[str]) -> None:
        """Functions that an order has changed or made."""
        for name, made in zip(names, self.attempt([{"functions": [name]} for name in names]), strict=True):
            self.lowered.pop(name, None)
            self.lowered.update({name: made[0]} if made else {})

    def keep(self, tried: Sequence[tuple[Change, list[Lowered]]]) -> None:
        if tried:
            self.is_spoilt |= bool(self.do("keep", changes=[change for change, _ in tried]))
        for change, made in tried:
            for name, each in zip([*change["functions"], change.get("shared", "")], made, strict=False):
                self.lowered[name] = each

    def free(self) -> dict[str, Traits]:
        """The functions that may get a change."""
        return {name: each for name, each in self.traits.items() if not each.frozen and name in self.lowered}

    def movable(self) -> dict[str, Traits]:
        """Those of them whose code may move into a new function."""
        return {name: each for name, each in self.free().items() if each.may_outline and "frame" not in each.pinned}

    def is_faithful(self, name: str, made: Lowered, inlined: Sequence[str] = ()) -> bool:
        """It calls nothing new, keeps its tail calls, and has made no branch of a select.

        A deep recursion may owe its life to a tail call, and a select may hide a secret.
        """
        own = self.lowered[name]
        calls, jumps, branches, expanded = set(own.calls), set(own.jumps), own.branches, own.expanded
        for callee in inlined:
            other = self.lowered[callee]
            calls |= other.calls if callee in own.jumps else other.calls | other.jumps
            jumps |= other.jumps if callee in own.jumps else set()
            branches, expanded = branches + other.branches, expanded + other.expanded
        if not (made.calls <= calls and made.jumps <= calls | jumps and jumps & made.calls <= made.jumps):
            return False
        return made.expanded <= expanded or made.branches <= branches  # a pass may have made a select of a branch
