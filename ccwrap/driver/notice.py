"""Tell the user when the toolchain keeps every compile from being planned, or makes a subcommand wait."""

from __future__ import annotations

import contextlib
import os

from ccwrap.core import files, memo
from ccwrap.core.config import Settings
from ccwrap.core.errors import BYPASS_REASONS, Bypass, UserError
from ccwrap.core.toolchain import Toolchain
from ccwrap.driver.command import Command

_REASONS = ("unsupported-version", "no-opt", "no-plugin", "configuration")


def give(bypass: Bypass, command: Command, settings: Settings, toolchain: Toolchain) -> None:
    """Once for each cause. A hand-written configure script may read the messages, but asks for no dependency file."""
    if bypass.reason not in (*_REASONS, "linker") or not settings.plugin:
        return
    cause = BYPASS_REASONS[bypass.reason] + f" ({bypass.detail})" * bool(bypass.detail)
    text = f"nothing is planned with {toolchain.clang}: {cause}; see `ccwrap doctor`"
    if settings.strict and bypass.reason in _REASONS:  # the linker is the build's own choice
        raise UserError(f"strict is set, and {text}")
    if settings.dir and (os.isatty(2) or command.dependency_files):
        with contextlib.suppress(OSError):
            os.makedirs(folder := memo.folder(settings.dir), exist_ok=True)
            os.mkdir(os.path.join(folder, f"told-{files.digest(toolchain.banner, text)}"))
            os.write(2, os.fsencode(f"ccwrap: {text}\n"))


def build_plugin(toolchain: Toolchain) -> None:
    """For a subcommand, which can say why it pauses. A compile must print only what clang does."""
    from ccwrap.core.plugin import Plugin

    if (plugin := Plugin(toolchain)).available and not plugin.built:
        text = f"building the pass plugin for clang {toolchain.version}; this takes a minute or two, and is done once"
        os.write(2, f"ccwrap: {text}\n".encode())
        plugin.path()
