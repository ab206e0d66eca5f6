"""The object cache, keyed by the front end's IR. The front end itself always runs.

The key also holds the `-cc1` line without its preprocessor options, so with `-march=native` resolved; the profile; the
contents of clang, opt and their libraries; ccwrap's code, models and plugin; and the lock file and the settings that
steer plans. Contents are hashed once, and remembered until a file's size or times change.

On a hit the plugin empties the module, and the cached object takes the place of clang's. A compile's account is kept
under its object's key.
"""

from __future__ import annotations

import os

from ccwrap.core import files
from ccwrap.core.job import PROFILE_OPTION, Job
from ccwrap.driver.context import Context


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

    def key(self, digest: str, job: Job) -> str:
        """`digest` is of the front end's IR."""
        arguments: list[str | bytes] = []
        for word in job.key_arguments():
            # A profile names a static function by its source's whole path.
            arguments += (
                [files.read(word[len(PROFILE_OPTION) :]), job.source] if word.startswith(PROFILE_OPTION) else [word]
            )
        return files.digest("object", self.identity, digest, *arguments)

    def get(self, key: str) -> bytes | None:
        return self.store.get(key)

    def put(self, key: str, content: bytes) -> None:
        self.store.put(key, content)
        if not self.may_hit:
            self.store.put(self._marker, b"")
