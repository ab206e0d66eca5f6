"""Find the pass plugin for a toolchain, and build it once if LLVM's headers are installed."""

from __future__ import annotations

import os

from ccwrap.core import files, installation, memo
from ccwrap.core.errors import Fallback
from ccwrap.core.toolchain import Toolchain

_SOURCES = os.path.join(installation.TOOLCHAIN, "plugin")
_digest: list[str] = []  # of the sources, once they are read


def _sources(folder: str = _SOURCES) -> list[str]:
    found = []
    for name in sorted(os.listdir(folder)):
        if name.endswith((".h", ".cpp")):
            found.append(f"{folder}/{name}")
        elif name.isalpha() and name.istitle():
            found += _sources(f"{folder}/{name}")
    return found


class Plugin:
    def __init__(self, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        opt = os.path.realpath(toolchain.opt)
        self.headers = os.path.join(os.path.dirname(os.path.dirname(opt)), "include")
        if not _digest:
            _digest.append(memo.contents(toolchain.cache_dir, _sources()))
        self.identity = files.digest(toolchain.banner, *_digest)
        data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
        folders = [installation.PLUGINS, os.path.join(data, "ccwrap", "plugins")]
        self._places = [os.path.join(folder, f"{self.identity}.so") for folder in folders if folder[0] == "/"]

    def _existing(self, suffix: str = "") -> str | None:
        return next((place + suffix for place in self._places if os.path.exists(place + suffix)), None)

    @property
    def built(self) -> str | None:
        return self._existing()

    @property
    def failure_log(self) -> str | None:
        return self._existing(".log")

    @property
    def has_headers(self) -> bool:
        return os.path.exists(os.path.join(self.headers, "llvm", "Passes", "PassBuilder.h"))

    @property
    def available(self) -> bool:
        """The same before and after the first use builds it, so that plans do not depend on build order."""
        return bool(self.built) or (self.has_headers and not self.failure_log and bool(self._writable()))

    def _writable(self) -> str | None:
        for place in self._places:
            folder = os.path.dirname(place)
            while not os.path.exists(folder):
                folder = os.path.dirname(folder)
            if os.access(folder, os.W_OK):
                return place
        return None

    def path(self) -> str:
        """Builds the plugin if need be. A failed build leaves a log, and is not tried again unasked."""
        if built := self.built:
            return built
        from filelock import FileLock

        place = self._writable()
        if not place:
            raise Fallback("plugin", f"cannot write to {os.path.dirname(self._places[-1])}")
        os.makedirs(os.path.dirname(place), exist_ok=True)
        with FileLock(place + ".lock"):
            if not self.built and not self.failure_log:
                self._build(place)
        if built := self.built:
            return built
        raise Fallback("plugin", f"its build failed; see {self.failure_log}")

    def _build(self, place: str) -> None:
        from subprocess import TimeoutExpired

        from ccwrap.core import processes

        # Unoptimised, it builds in a third of the time, and its own code is a tiny part of a compile.
        flags = ["--driver-mode=g++", "-std=c++17", "-fno-rtti", "-fno-exceptions", "-fno-access-control"]
        flags += ["-fPIC", "-shared", "-s", "-fvisibility-inlines-hidden", "-Wl,-Bsymbolic-functions"]
        with files.Scratch() as scratch:
            # As one unit, since nearly all of the time goes into reading LLVM's headers.
            source, output = scratch / "plugin.cpp", scratch / "plugin.so"
            names = (os.path.relpath(path, _SOURCES) for path in _sources() if path.endswith(".cpp"))
            files.write(source, "".join(f'#include "{name}"\n' for name in names).encode())
            flags += [f"-I{_SOURCES}", f"-I{self.headers}"]
            try:
                done = processes.run([self.toolchain.clang, *flags, source, "-o", output], 900)
            except TimeoutExpired:
                raise Fallback("timeout", "building the pass plugin") from None
            if done.returncode == 0:
                files.publish(place, files.read(output))
            elif done.returncode > 0:
                files.publish(place + ".log", done.stderr)
