"""Plans that take trial compiles: those for a software pipeline, and for the size of single functions."""

from __future__ import annotations

import json

from ccwrap.predict.checking import carry_out
from ccwrap.predict.decision import Decision
from ccwrap.program.module import Module, decode
from ccwrap.transform.tools import Tools


def build(tools: Tools, text: bytes, bitcode: bytes, decisions: bytes, plain: bytes) -> tuple[bytes, dict[str, str]]:
    """The object, and in words the plan that each function really got. `plain` is clang's object."""
    hoped = {name: Decision.from_data(data) for name, data in json.loads(decisions).items()}
    _, applied = carry_out(tools, Module(decode(text), bitcode), hoped, plain)
    return applied.object, {name: str(done) for name, done in applied.plan.functions.items()}
