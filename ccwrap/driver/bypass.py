"""Whether a command goes straight to clang. A bypass imports nothing that only planning needs."""

from __future__ import annotations

import os

from ccwrap.core import config, files
from ccwrap.core.config import Settings
from ccwrap.core.errors import Bypass
from ccwrap.core.toolchain import SUPPORTED, Toolchain
from ccwrap.driver import options
from ccwrap.driver.command import Command

_STEERING_VARIABLES = (
    "CCC_OVERRIDE_OPTIONS", "CC_PRINT_OPTIONS", "CC_PRINT_HEADERS", "CC_PRINT_HEADERS_FORMAT",
    "CC_PRINT_PROC_STAT", "CC_LOG_DIAGNOSTICS", "RC_DEBUG_OPTIONS", "FORCE_CLANG_DIAGNOSTICS_CRASH",
)  # fmt: skip


def _has_size_plans(source: str) -> bool:
    """A glance at the lock file's bytes. A wrong yes only costs time."""
    try:
        text = files.user_text(files.read(config.find_upward(config.LOCK_NAME, source)))
    except OSError:
        return False
    return "size" in text or "[[file]]" in text.replace(" ", "")


def bypass_for(command: Command, settings: Settings, toolchain: Toolchain) -> Bypass | None:
    if bypass := obstacle(command, settings, toolchain):
        return bypass
    for_size = command.for_size or settings.objective == "size"
    if for_size and command.has_side_files:
        return Bypass("side-files", "under -Os or -Oz")
    if for_size and not settings.candidates and not _has_size_plans(command.source):
        return Bypass("size-objective", "candidates is 0")
    return None


def obstacle(command: Command, settings: Settings, toolchain: Toolchain) -> Bypass | None:
    """Why no plan could be applied to this command, whatever the objective."""
    if command.bypass and command.bypass.reason != "size-objective":
        return command.bypass
    if toolchain.major < SUPPORTED[0]:
        return Bypass("unsupported-version", toolchain.version)
    if not toolchain.opt:
        return Bypass("no-opt")
    if "--no-default-config" not in command.flags and (word := options.first_to_heed(toolchain.configured)):
        return Bypass("configuration", word)
    if name := steering_variable():
        return Bypass("environment", name)
    from ccwrap.core.plugin import Plugin

    if not (settings.plugin and Plugin(toolchain).available):
        return Bypass("no-plugin")
    if failure := distrust(toolchain, settings):
        return Bypass("unsupported-version", f"{toolchain.version}: {failure}")
    if command.lto:
        from ccwrap.driver import linking

        if not linking.loads_plugin(toolchain, linker := linking.linker_of(toolchain, command)):
            return Bypass("linker", f"{linker}; link with -fuse-ld=lld")
    return None


def distrust(toolchain: Toolchain, settings: Settings) -> str:
    """Why a clang that is newer than any known one fails the self-test, if it does. The verdict is remembered."""
    if toolchain.major <= SUPPORTED[-1]:
        return ""
    from ccwrap.core import installation, memo
    from ccwrap.core.plugin import Plugin

    key = files.digest(Plugin(toolchain).identity, installation.identity(installation.MODELS, settings.dir))
    if settings.dir and os.path.exists(path := os.path.join(memo.folder(settings.dir), f"self-test-{key}")):
        return os.fsdecode(files.read(path))
    from ccwrap.driver import self_test

    found = self_test.failure(toolchain, settings)
    if settings.dir:
        memo.store(path, os.fsencode(found))
    return found


def steering_variable() -> str:
    """One that is set and changes clang's behaviour, if any."""
    return next((name for name in _STEERING_VARIABLES if name in os.environ), "")
