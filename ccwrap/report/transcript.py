"""The clang commands of one compile, in a form that a shell can run again."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from ccwrap.program.tools import Tools

_SCRATCH = re.compile(r"/[^=]*/ccwrap-[0-9a-f]{16}(/.*)?$")


class Transcript(Tools):
    """Each step's IR, and its orders for the plugin, are kept in `folder`, whose numbers go on."""

    def __init__(self, tools: Tools, folder: Path | None) -> None:
        super().__init__(tools.toolchain, tools.job, tools.timeout)
        self.commands: list[str] = []
        self._folder = folder

    def run(self, reason: str, argv: Sequence[str], stdin: bytes = b"") -> bytes:
        step = f"step{len(list(self._folder.glob('step*.in')) if self._folder else self.commands) + 1}"
        stem, words = self._folder / step if self._folder else Path(step), []
        for word in argv:
            if found := _SCRATCH.search(word):
                kept = Path(f"{stem}{found[1].replace('/', '.') if found[1] else '.dumps'}")
                if self._folder and Path(found[0]).is_file():
                    kept.write_bytes(Path(found[0]).read_bytes())
                word = f"{word[: found.start()]}{kept}"
            words.append(word)
        if self._folder:
            Path(f"{stem}.in").write_bytes(stdin)
        self.commands.append(f"{shlex.join(words)} < {shlex.quote(f'{stem}.in')} > {shlex.quote(f'{stem}.out')}")
        return super().run(reason, argv, stdin)
