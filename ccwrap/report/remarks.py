"""What LLVM's vectoriser and unroller say that they did to each loop."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ccwrap import files
from ccwrap.plan import Hint, Plan
from ccwrap.program.module import Module, decode
from ccwrap.program.syntax.sites import Site
from ccwrap.transform.apply import attempt
from ccwrap.transform.tools import Tools

_HEAD = re.compile(r"!(\w+)\n.*?Line: (\d+),\s+Column: (\d+) \}\nFunction: +(.*?)\n", re.S)
_ARGUMENT = re.compile(r"^  - (\w+): +(.*)", re.M)


@dataclass(frozen=True)
class Remark:
    function: str
    place: tuple[int, int]
    is_done: bool
    text: str
    values: dict[str, str]


def _unquoted(text: str) -> str:
    return text[1:-1].replace("''", "'") if text[:1] in "'\"" else text


class _Listening(Tools):
    def __init__(self, tools: Tools) -> None:
        super().__init__(tools.toolchain, tools.job, tools.timeout, tools.with_plugin)
        self.remarks: list[Remark] = []

    def _opt(self, module: Module, passes: str, options: Sequence[str]) -> bytes:
        with files.Scratch() as scratch:
            asked = f"-pass-remarks-output={scratch / 'remarks'}", "-pass-remarks-filter=^loop-(vectorize|unroll)$"
            made = super()._opt(module, passes, [*options, *asked])
            for each in decode(files.read(scratch / "remarks")).split("--- "):
                if (head := _HEAD.match(each)) and head[1] != "Missed":
                    parts = [(key, _unquoted(value)) for key, value in _ARGUMENT.findall(each)]
                    text = "".join(value for _, value in parts).partition("\\n")[0]
                    place = int(head[2]), int(head[3])
                    self.remarks.append(Remark(_unquoted(head[4]), place, head[1] == "Passed", text, dict(parts)))
        return made


def of(tools: Tools, located: Module, plan: Plan) -> list[Remark]:
    """It carries the plan out once more, on the IR with line tables."""
    listening = _Listening(tools)
    if not (plan and attempt(listening, located, plan).plan):
        listening.opt_to_bitcode(located, listening.pipeline.rest)
    return listening.remarks


def about(remarks: Sequence[Remark], name: str, site: Site, places: Collection[tuple[int, int]]) -> list[Remark]:
    """What was done stands at the loop's start. An obstacle may stand at any of its instructions' `places`."""
    own = (each for each in remarks if each.function == name or each.function.startswith(f"{name}."))
    return [
        each for each in own if each.place == (site.line, site.column) or (not each.is_done and each.place in places)
    ]


def unmet(hint: Hint, remarks: Sequence[Remark]) -> list[str]:
    """The hint's factors that LLVM did not follow."""
    found = []
    for key, name in ("width", "VectorizationFactor"), ("interleave", "InterleaveCount"), ("unroll", "UnrollCount"):
        made = {each.values[name] for each in remarks if each.is_done and name in each.values} or {"1"}
        is_gone = key == "unroll" and any("completely" in each.text for each in remarks)
        if (asked := getattr(hint, key)) and str(asked) not in made and not is_gone:
            found.append(f"{key} {asked}")
    return found
