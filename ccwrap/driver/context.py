"""Everything besides a source's IR and flags that decides what ccwrap makes of it."""

from __future__ import annotations

import os

from ccwrap import config, files, installation
from ccwrap.cache.store import Store
from ccwrap.config import Settings
from ccwrap.driver.command import Command
from ccwrap.errors import Bypass, UserError
from ccwrap.plugin import Plugin
from ccwrap.predict.request import Request
from ccwrap.toolchain import SUPPORTED, Toolchain

LOCK_NAME = "ccwrap.lock"
_STEERING_VARIABLES = (
    "CCC_OVERRIDE_OPTIONS", "CC_PRINT_OPTIONS", "CC_PRINT_HEADERS", "CC_PRINT_HEADERS_FORMAT",
    "CC_PRINT_PROC_STAT", "CC_LOG_DIAGNOSTICS", "RC_DEBUG_OPTIONS", "FORCE_CLANG_DIAGNOSTICS_CRASH",
)  # fmt: skip


def bypass_for(command: Command, settings: Settings, toolchain: Toolchain) -> Bypass | None:
    if command.bypass:
        return command.bypass
    if settings.objective == "size":
        return Bypass("size-objective", "the objective is size")
    if toolchain.major not in SUPPORTED:
        return Bypass("unsupported-version", toolchain.version)
    if not toolchain.opt:
        return Bypass("no-opt")
    if toolchain.has_config_file and "--no-default-config" not in command.flags:
        return Bypass("environment", "clang has a configuration file")
    return next((Bypass("environment", name) for name in _STEERING_VARIABLES if name in os.environ), None)


class Context:
    def __init__(self, settings: Settings, toolchain: Toolchain) -> None:
        self.settings = settings
        self.toolchain = toolchain
        self.store = Store(settings.dir, settings.maxsize)
        self.installation = installation.identity(settings.models)
        self.plugin = Plugin(toolchain)
        self.can_jam = settings.plugin and self.plugin.available

    def request(self, source: str) -> Request:
        lock = config.find_upward(LOCK_NAME, source)
        return Request(
            self.toolchain.major,
            self.toolchain.has_polly,
            self.can_jam,
            self.settings.maxsize,
            lock,
            lock and os.path.relpath(os.path.realpath(source or "."), os.path.realpath(os.path.dirname(lock))),
        )

    def identity(self, source: str) -> str:
        """Changes whenever the same IR and flags might get another plan or another object."""
        request = self.request(source)
        try:
            lock = files.read(request.lock) if request.lock else b""
        except OSError as error:
            raise UserError(f"{request.lock}: {error.strerror}") from None
        plugin = self.plugin.identity if self.can_jam else ""
        return files.digest(self.installation, self.toolchain.identity, plugin, lock, request.source)
