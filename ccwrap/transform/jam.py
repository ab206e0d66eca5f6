"""Have the pass plugin unroll and jam the loops that `hints` has marked. It checks legality itself."""

from __future__ import annotations

import re
from collections.abc import Collection

from ccwrap.program.module import Module, decode
from ccwrap.transform import hints, mask, requests
from ccwrap.transform.tools import Tools

DONE = "done"
Question = tuple[str, int, bool]  # a function, a loop, and whether the lanes are vectors


def jam(tools: Tools, module: Module, names: list[str], key: str = "jam") -> tuple[Module, dict[str, dict[int, str]]]:
    """The new module, and for each function's marked loops DONE or the reason for refusing.

    The key "separate" runs that pass, which is asked and answers alike.
    """
    answer = re.compile(rf'"ccwrap\.{key}\.(\d+)"="([^"]*)"')
    passes = f"function(ccwrap-{key},verify,{tools.pipeline.clean_up})"
    options = [requests.loading(tools)]
    answers: dict[str, dict[int, str]] = {}

    def succeeded(jammed: Module, name: str) -> bool:
        answers[name] = {int(loop): text for loop, text in answer.findall(jammed.functions[name].attributes)}
        return DONE in answers[name].values()

    def run(visible: list[str]) -> Module:
        return tools.opt(mask.only(module, visible), passes, options)

    return mask.attempt(module, names, run, succeeded)[0], answers


def survey(tools: Tools, module: Module, questions: Collection[Question]) -> dict[Question, str]:
    """DONE for each kind of jam that the plugin would carry out, and else its reason. It changes nothing."""
    loops = sorted({(name, loop) for name, loop, _ in questions})
    marks: dict[str, dict[int, list[str]]] = {name: {} for name, _ in loops}
    for number, (name, loop) in enumerate(loops):
        scalar, vector = (int((name, loop, lanes) in questions) for lanes in (False, True))
        marks[name][loop] = [f'!{{!"ccwrap.survey", i32 {number}, i1 {scalar}, i1 {vector}}}']
    answers = dict.fromkeys(questions, "the loop is gone")
    if questions:
        options = [requests.loading(tools)]
        for line in decode(tools.report(hints.mark(module, marks), "ccwrap-survey", options)).splitlines():
            asked, lanes, answer = line.split(" ", 2)
            answers[(*loops[int(asked)], lanes == "1")] = answer
    return answers
