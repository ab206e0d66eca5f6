"""Cut clang's printed pass pipeline at the point where its IR was dumped."""

from __future__ import annotations

from collections.abc import Sequence

from ccwrap.errors import Fallback
from ccwrap.passes import SPELLINGS

# The user's flags configure or remove these, so a sequence runs them only as the build's own pipeline does.
_AS_CONFIGURED = ("loop-vectorize", "slp-vectorizer", "loop-unroll")


def split(passes: str) -> list[str]:
    """The passes at the top level."""
    pieces, depth, start = [], 0, 0
    for position, character in enumerate(passes + ","):
        depth += (character == "(") - (character == ")")
        if character == "," and not depth:
            pieces.append(passes[start:position])
            start = position + 1
    return pieces


def _inside(adaptor: str) -> list[str]:
    return split(adaptor[adaptor.index("(") + 1 : -1])


def _first(passes: list[str], prefix: str) -> str:
    for name in passes:
        if name.startswith(prefix):
            return name
    raise Fallback("opt", f"clang's pipeline has no {prefix} pass")


def _after_dump(printed: str) -> list[str]:
    # Clang's own compile has already warned about pragmas that were not honoured.
    passes = [name for name in split(printed.replace(",transform-warning", "")) if "Writer" not in name]
    point = "recompute-globalsaa" if "recompute-globalsaa" in passes else _first(passes, "canonicalize-aliases")
    return passes[passes.index(point) + 1 :]


class Pipeline:
    """`own` is the compile's pipeline, and `native` the one that it would have without LTO."""

    def __init__(self, own: str, native: str) -> None:
        self.rest = ",".join(_after_dump(own))
        # The function passes from vectorising on.
        self.late = _first(_after_dump(native), "function")
        # Polly's output loses 12 to 19% of its speed unless the simplifier runs over it again.
        # With a profile there is an earlier, smaller inliner too.
        main = _first([name for name in reversed(split(native)) if "(inline" in name], "cgscc(devirt")
        inliner = _inside(_inside(main)[0])
        self.clean_up = ",".join(_inside(_first(inliner, "function<")))

    def sequence(self, names: Sequence[str]) -> str:
        """A plan's passes, as a pipeline to run in place of `late`."""
        own = {name.partition("<")[0]: name for name in _inside(self.late)}
        spelled = (own.get(name) if name in _AS_CONFIGURED else SPELLINGS[name] for name in names)
        return f"function({','.join(['lower-constant-intrinsics', 'inject-tli-mappings', *filter(None, spelled)])})"
