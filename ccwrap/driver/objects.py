"""The object cache, keyed by the front end's IR. The front end itself always runs."""

from __future__ import annotations

import os

from ccwrap import files
from ccwrap.driver.context import Context
from ccwrap.job import PROFILE_OPTION, Job

# With these in its IR, a compile depends on more than the IR: assembly may read files or print, and
# the back end may have a warning that only a `#pragma clang diagnostic` holds back.
_UNCACHEABLE = (
    b" asm ", b'"warn-stack-size"', b'"dontcall-', b'"llvm.loop.vectorize.enable"', b'"llvm.loop.distribute.enable"',
    b'"llvm.loop.unroll.full"', b'"llvm.loop.unroll.enable"', b'"llvm.loop.unroll.count"',
    b'"llvm.loop.unroll_and_jam', b'"llvm.loop.interleave.count"', b'"llvm.loop.vectorize.width"',
)  # fmt: skip
_SILENT = files.digest(b"").encode()


def _without_lto_flags(ir: bytes) -> bytes:
    """A full compile adds two module flags that a front-end run does not, which renumbers the metadata."""
    import re

    flags = re.compile(rb'\n!(\d+) = !\{i32 1, !"(?:ThinLTO|EnableSplitLTOUnit|UnifiedLTO)", i32 \d\}')
    removed = [int(number) for number in flags.findall(ir)]

    def renumber(match: re.Match[bytes]) -> bytes:
        if not match[2]:
            return match[0]  # a string
        number = int(match[2])
        return b"" if number in removed else b"%s!%d" % (match[1], number - sum(n < number for n in removed))

    return re.sub(rb'"[^"]*"|(, |)!(\d+)', renumber, flags.sub(b"", ir)) if removed else ir


class ObjectCache:
    def __init__(self, context: Context, source: str, flags: list[str]) -> None:
        self.store = context.store
        self.identity = context.identity(source)
        flags = [flag for flag in flags if flag[:2] in ("-O", "-f", "-m", "-g") and "/" not in flag]
        # A guess at "compiled before" that holds in any checkout. A wrong one only costs time.
        self._marker = files.digest("seen", self.identity, os.path.basename(source), *flags)

    @property
    def may_hit(self) -> bool:
        return self.store.get(self._marker) is not None

    def key(self, ir: bytes, job: Job) -> str | None:
        """None for a source that must not be cached."""
        if not ir or any(word in ir for word in _UNCACHEABLE):
            return None
        ir = _without_lto_flags(ir) if job.lto else ir
        name, _, body = ir.partition(b"\nsource_filename = ")[2].partition(b"\n")
        arguments: list[str | bytes] = []
        for word in job.key_arguments():
            arguments.append(files.read(word[len(PROFILE_OPTION) :]) if word.startswith(PROFILE_OPTION) else word)
        # An object holds only the source's last name. Bitcode and profiles hold its whole path.
        if not job.lto and all(isinstance(word, str) for word in arguments):
            name = name.strip(b'"').rpartition(b"/")[2]
        return files.digest("object", self.identity, name, body, *arguments)

    def get(self, key: str, front_end_messages: bytes) -> bytes | None:
        """The object, provided that the compile that made it printed no more than the front end just did."""
        entry = self.store.get(key) or b""
        printed, content = entry[: len(_SILENT)], entry[len(_SILENT) :]
        return content if printed in (_SILENT, files.digest(front_end_messages).encode()) else None

    def put(self, key: str, messages: bytes, content: bytes) -> None:
        self.store.put(key, files.digest(messages).encode() + content)
        if not self.may_hit:
            self.store.put(self._marker, b"")
