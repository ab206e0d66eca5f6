"""Which compiler a command is meant for, in each of the ways that ccwrap can be started."""

from __future__ import annotations

import os

from ccwrap.core import toolchain
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError

_COMPILERS = frozenset(("clang", "clang++", "cc", "c++", "gcc", "g++", "ccache", "ccwrap", "ccwrap++"))
_GENERIC = ("cc", "c++")


def names_compiler(word: str) -> bool:
    """As in `clang-19` or `/usr/bin/x86_64-linux-gnu-gcc-12`, but not `cc.c`."""
    return word[:1] not in "-@" and os.path.basename(word).rstrip("0123456789.-").rpartition("-")[2] in _COMPILERS


def may_be_launched(word: str) -> bool:
    """Any program can be, such as `mpicc`. An input may be executable too, but has a suffix."""
    return word[:1] not in "-@" and os.path.basename(word).rstrip("0123456789.").partition(".")[2] in ("", "sh", "py")


def _is_launched(word: str) -> bool:
    return names_compiler(word) or (may_be_launched(word) and bool(toolchain.which(word)))


class Invocation:
    """`ccwrap ARGS`, `ccwrap [ccache] COMPILER ARGS`, or a shim or link that has a compiler's name."""

    def __init__(self, program: str, arguments: list[str]) -> None:
        name = os.path.basename(program)
        self.cxx = "++" in name
        self.shim = name if names_compiler(name) and not name.startswith("ccwrap") else ""
        self.launched: list[str] = []
        self.launchers = 0  # the words before the arguments
        while not self.shim and arguments and _is_launched(arguments[0]):
            word, arguments = arguments[0], arguments[1:]
            name, self.launchers = os.path.basename(word), self.launchers + 1
            self.cxx |= "++" in name
            if not name.startswith("ccwrap"):
                # A shim's path must not lead back to the shim.
                self.launched.append(name if toolchain.is_ccwrap(word) else word)
                if name != "ccache":
                    break
        self.arguments = arguments

    def enabled(self, settings: Settings) -> bool:
        return not self.shim if settings.enable is None else settings.enable

    def launches_another(self, settings: Settings) -> bool:
        """Whether the command names a compiler that is no clang."""
        path = toolchain.which(self.launched[-1]) if self.launched else None
        return bool(path and not toolchain.facts_of(path, settings.dir, settings.opt))

    def _named(self, settings: Settings) -> list[str]:
        """The compiler that the user named, if any, with ccache before it if they said so."""
        if self.launched and os.path.basename(self.launched[-1]) != "ccache":
            return self.launched
        setting = settings.cxx if self.cxx else settings.cc
        words = setting.split(None, 1) if setting.partition(" ")[0].endswith("ccache") else [setting]
        if not setting and self.cxx and "clang" in os.path.basename(settings.cc):
            before, _, after = settings.cc.rpartition("clang")  # CCWRAP_CC=clang-22 implies clang++-22
            words = f"{before}clang++{after}".split(None, 1 if "ccache " in before else 0)
        elif not setting and self.shim and self.shim not in _GENERIC and toolchain.which(self.shim):
            words = [self.shim]
        ours = not words[-1] or os.path.basename(words[-1]).startswith("ccwrap") or toolchain.is_ccwrap(words[-1])
        return self.launched if ours else self.launched + words

    def find(self, settings: Settings) -> toolchain.Toolchain:
        named = [word for word in self._named(settings) if os.path.basename(word) != "ccache"]
        return toolchain.find(named[0] if named else "", self.cxx, settings.dir, settings.opt)

    def untouched(self, settings: Settings, found: toolchain.Toolchain | None = None) -> list[str]:
        """The command as it would run without ccwrap, through ccache if the user put that behind us."""
        named = [self.shim] if self.shim and not found else self._named(settings)
        if not named or os.path.basename(named[-1]) == "ccache":
            # By name, since a link to ccache may stand before it on PATH.
            named = [*named, os.path.basename((found or self.find(settings)).clang)]
        # ccache sets this for what it runs. Going back to it would loop.
        through_ccache = "CCACHE_DISABLE" not in os.environ
        if len(named) > 1 and through_ccache and (ccache := toolchain.which(named[0], True)):
            return [ccache, toolchain.which(named[-1]) or named[-1], *self.arguments]
        program = toolchain.which(named[-1], through_ccache) or (found and found.clang)
        if not program:
            raise UserError(f"no other {named[-1]} is on PATH; install one, or set CCWRAP_ENABLE=1 to use clang")
        return [program, *self.arguments]
