"""Everything besides a source's IR and flags that decides what ccwrap makes of it."""

from __future__ import annotations

import os

from ccwrap.core import config, files, installation, memo
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.plugin import Plugin
from ccwrap.core.store import Store
from ccwrap.core.toolchain import Toolchain
from ccwrap.predict.request import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

LOCK_NAME = config.LOCK_NAME


class Context:
    def __init__(
        self, settings: Settings, toolchain: Toolchain, for_size: bool = False, flags: Sequence[str] = ()
    ) -> None:
        self.settings = settings
        self.toolchain = toolchain
        self.for_size = for_size or settings.objective == "size"
        self.freestanding = "-ffreestanding" in flags
        self.store = Store(settings.dir, settings.maxsize)
        self.installation = installation.identity(settings.models, settings.dir)
        self.plugin = Plugin(toolchain)

    def excluded(self, source: str) -> list[str]:
        if not self.settings.exclude:
            return []
        from ccwrap.core import exclusion

        root = os.path.dirname(config.find_upward(config.FILE_NAME, source))
        return exclusion.for_source(self.settings.exclude, source, root)

    def request(self, source: str, is_link: bool = False) -> Request:
        """A link's module may have no known source."""
        lock = config.find_upward(LOCK_NAME, source)
        return Request(
            self.toolchain.major,
            self.toolchain.has_polly,
            self.settings.maxsize,
            lock,
            lock and source and os.path.relpath(os.path.realpath(source), os.path.realpath(os.path.dirname(lock))),
            self.toolchain.version,
            self.settings.clones,
            self.settings.reassociate,
            self.for_size,
            candidates=self.settings.candidates,
            excluded=self.excluded(source),
            freestanding=self.freestanding,
            is_link=is_link,
        )

    def profile(self, request: Request, source: str) -> bytes:
        """The order for the plugin, if a profile applies. It is remembered, since json is slow to import."""
        path = self.settings.profile and not self.for_size and config.find_upward(config.PROFILE_NAME, source)
        if not path:
            return b""

        def order() -> str:
            from ccwrap.core import profile

            found = profile.read(path)
            return "" if found.unfit_for(request.compiler) else found.order(request.excludes).decode()

        question = str((path, request.major, request.excluded))
        return memo.recall(self.settings.dir, question, files.digest_of(path) + self.installation, order).encode()

    def identity(self, source: str) -> str:
        """Changes whenever the same IR and flags might get another plan or another object."""
        request = self.request(source)
        try:
            lock = files.read(request.lock) if request.lock else b""
        except OSError as error:
            raise UserError(f"{request.lock}: {error.strerror}") from None
        plugin = self.plugin.identity if self.settings.plugin and self.plugin.available else ""
        switches = str((request.clones, request.reassociate, request.for_size, self.settings.ast))
        switches += str((request.candidates, request.excluded))
        decided = lock, self.profile(request, source), request.source, switches
        return files.digest(self.installation, self.toolchain.identity, plugin, *decided)
