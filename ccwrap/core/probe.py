"""Ask a compiler what it is. This is slow, so `toolchain` remembers the answer."""

from __future__ import annotations

import glob
import os
import re
import subprocess
from collections.abc import Callable

from ccwrap.core import configuration, files, processes


def _ask(*argv: str) -> str:
    env = {name: value for name, value in os.environ.items() if name != "CCC_OVERRIDE_OPTIONS"}
    try:
        return os.fsdecode(processes.run(argv, 60, env=env).stdout)
    except (OSError, subprocess.TimeoutExpired):
        return ""


def probe(clang: str, opt_setting: str, which: Callable[[str], str | None]) -> list[str] | None:
    """The facts that `toolchain.Toolchain` holds, or None when this is not clang."""
    banner = _ask(clang, "--version")
    version = re.search(r"(.*clang version (\d+)\..*)", banner)
    if not version:
        return None
    installed = re.search(r"^InstalledDir: (.*)$", banner, re.MULTILINE)
    folder = installed[1] if installed else os.path.dirname(os.path.realpath(clang))
    names = [opt_setting] if opt_setting else [os.path.join(folder, "opt"), f"opt-{version[2]}", "opt"]
    paths = (path for path in map(which, names) if path)
    opt = next((path for path in paths if f"LLVM version {version[2]}." in _ask(path, "--version")), "")
    polly = bool(opt) and "polly-tile-sizes" in _ask(opt, "--help-list-hidden")
    named = re.findall(r"^Configuration file: (.*)$", banner, re.MULTILINE)
    places = sorted({folder, *map(os.path.dirname, named)})
    beside = (path for place in places for path in glob.glob(os.path.join(glob.escape(place), "*.cfg")))
    configs: list[str] = []
    defaults = {*named, *(path for path in beside if configuration.is_default(os.path.basename(path)))}
    configured = [word for path in sorted(defaults) for word in configuration.read(path, configs)]

    # `clang` may be a script, so the binary in its installation folder counts too.
    programs = [os.path.realpath(path) for path in (clang, os.path.join(folder, "clang"), opt) if path]
    libraries = re.findall(r"=> (\S*lib(?:LLVM|clang)\S*)", _ask("ldd", *programs))
    facts = [
        version[1],
        os.path.abspath(opt) if opt else "",
        "polly" if polly else "",
        "\n".join(configured),
    ]
    # A missing opt may turn up in any folder on PATH.
    searched = [] if opt else [os.path.abspath(path) for path in (*os.get_exec_path(), opt_setting or folder) if path]
    for path in sorted({*places, *configs, *programs, *libraries, *searched}):
        facts += [path, files.signature(path)]
    return facts
