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
    while names:
        jammed = tools.opt(mask.only(module, names), passes, options)
        for name in names:
            answers[name] = {int(loop): text for loop, text in _ANSWER.findall(jammed.functions[name].attributes)}
        done = [name for name in names if DONE in answers[name].values()]
        if done == names:
            return mask.restore(jammed), answers
        names = done  # again, so that the others keep clang's code and not the clean-up's
    return module, answers
