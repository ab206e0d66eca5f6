"""Ask the plugin's whole-function passes for a key of the plan, through function attributes, and read the answers."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ccwrap.program.module import Function, Module, unescaped
from ccwrap.transform.tools import Tools


def attribute(key: str, value: object = "") -> str:
    return f'"ccwrap.{key}"="{value}"'


def loading(tools: Tools) -> str:
    return f"-load-pass-plugin={tools.plugin.path()}"


def run(tools: Tools, module: Module, keys: Sequence[str], attributes: Mapping[str, list[str]]) -> Module:
    """Add the attributes to the functions, and run the pass of each key. No other function is optimised."""
    first = 1 + max(map(int, module.attribute_groups), default=0)
    replacements, groups = {}, []
    for number, (name, added) in enumerate(attributes.items(), first):
        function = module.functions[name]
        replacements[name] = function.in_group(number)
        groups.append(f"attributes #{number} = {{ {' '.join([function.attributes, *added])} }}")
    passes = ",".join(f"ccwrap-{key}" for key in keys)
    return tools.opt(module.edited(replacements, groups), passes, [loading(tools)])


def refusal(function: Function, key: str) -> str | None:
    answer = re.search(rf'"ccwrap\.{key}"="([^"]*)"', function.attributes)
    assert answer
    return None if answer[1] == "done" else unescaped(answer[1])
