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


def attach(module: Module, attributes: Mapping[str, list[str]]) -> Module:
    replacements, groups = {}, []
    for number, (name, added) in enumerate(attributes.items(), module.first_free_group):
        function = module.functions[name]
        replacements[name] = function.in_group(number)
        groups.append(f"attributes #{number} = {{ {' '.join([function.attributes, *added])} }}")
    return module.edited(replacements, groups) if attributes else module


def run(tools: Tools, module: Module, keys: Sequence[str], attributes: Mapping[str, list[str]]) -> Module:
    """Add the attributes to the functions, and run the pass of each key. No other function is optimised."""
    return tools.opt(attach(module, attributes), ",".join(f"ccwrap-{key}" for key in keys), [loading(tools)])


def forget(module: Module, key: str) -> Module:
    """Remove the answers, which a second run of the key's pass would take for requests."""
    answer = re.compile(rf' "ccwrap\.{key}"="[^"]*"')
    return Module(re.sub(r"\nattributes #.*", lambda line: answer.sub("", line[0]), module.text))


def refusal(function: Function, key: str) -> str | None:
    answer = re.search(rf'"ccwrap\.{key}"="([^"]*)"', function.attributes)
    assert answer
    return None if answer[1] == "done" else unescaped(answer[1])
