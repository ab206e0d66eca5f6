"""Hide functions from function passes with `optnone`, and restore their attributes afterwards."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection

from ccwrap.errors import Fallback
from ccwrap.program.module import Module

_ADDED = ("noinline", "optnone", '"polly.skip.fn"')
_INCOMPATIBLE = ("alwaysinline", "minsize", "optsize", "optdebug")
_NOTE = re.compile(r'"ccwrap\.mask"="had([0-9a-f]*)"')
_WORD = re.compile(r'(?:"[^"]*"|\([^)]*\)|[^\s"(])+')


def only(module: Module, visible: Collection[str]) -> Module:
    """Mask every function but these. A note in each attribute group records what it had before."""
    first = module.first_free_group
    groups: dict[str, int] = {}
    replacements = {}
    for name, function in module.functions.items():
        # Clang gives every function that it emits a group. The rest are LLVM's own stubs, without loops.
        if name not in visible and function.group:
            number = groups.setdefault(function.attributes, first + len(groups))
            replacements[name] = function.in_group(number)
    lines = []
    for attributes, number in groups.items():
        words = _WORD.findall(attributes)
        had = [word for word in words if word in _ADDED + _INCOMPATIBLE]
        note = f'"ccwrap.mask"="had{" ".join(had).encode().hex()}"'
        kept = [word for word in words if word not in had]
        lines.append(f"attributes #{number} = {{ {' '.join([*_ADDED, *kept, note])} }}")
    return module.edited(replacements, lines)


def restore(module: Module) -> Module:
    def original(line: re.Match[str]) -> str:
        note = _NOTE.search(line[2])
        if not note:
            return line[0]
        kept = [word for word in _WORD.findall(line[2]) if word not in (*_ADDED, note[0])]
        return f"{line[1]}{{ {' '.join([*kept, bytes.fromhex(note[1]).decode()])} }}"

    restored = Module(re.sub(r"(\nattributes #\d+ = )\{ (.*) \}", original, module.text))
    # A function that stayed masked would be right but slow, which no comparison of results can notice.
    if any("ccwrap.mask" in attributes for attributes in restored.attribute_groups.values()):
        raise Fallback("internal", "a function could not be unmasked")
    return restored


def attempt(
    module: Module,
    names: list[str],
    run: Callable[[list[str]], Module],
    succeeded: Callable[[Module, str], bool],
) -> tuple[Module, list[str]]:
    """Transform those of these functions that can be, and name them. `run` masks all but the ones it is given.

    It runs again without the failures, so that they keep clang's code and not the clean-up's.
    """
    while names:
        result = run(names)
        done = [name for name in names if succeeded(result, name)]
        if done == names:
            return restore(result), names
        names = done
    return module, []
