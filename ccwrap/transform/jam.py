"""Have the pass plugin unroll and jam the loops that `hints` has marked. It checks legality itself."""

from __future__ import annotations

import re

from ccwrap.program.module import Module
from ccwrap.transform import mask
from ccwrap.transform.tools import Tools

_ANSWER = re.compile(r'"ccwrap\.jam\.(\d+)"="([^"]*)"')
DONE = "done"


def jam(tools: Tools, module: Module, names: list[str]) -> tuple[Module, dict[str, dict[int, str]]]:
    """The new module, and for each function's marked loops DONE or the reason for refusing."""
    passes = f"function(ccwrap-jam,verify,{tools.pipeline.clean_up})"
    options = [f"-load-pass-plugin={tools.plugin.path()}"]
    answers: dict[str, dict[int, str]] = {}

    def succeeded(jammed: Module, name: str) -> bool:
        answers[name] = {int(loop): text for loop, text in _ANSWER.findall(jammed.functions[name].attributes)}
        return DONE in answers[name].values()

    def run(visible: list[str]) -> Module:
        return tools.opt(mask.only(module, visible), passes, options)

    return mask.attempt(module, names, run, succeeded)[0], answers
