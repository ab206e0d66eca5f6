"""The command that installs a part of LLVM, for the source that the user's clang is from."""

from __future__ import annotations

import os
import platform

_PARTS = ("clang", "opt", "headers", "lld", "libclang")
_SOURCES = {  # the command, and a package for each part
    "conda": ("conda install -c conda-forge", "clangxx={} llvm-tools={} llvmdev={} lld={} libclang={}"),
    "debian": ("apt install", "clang-{} llvm-{} llvm-{}-dev lld-{} libclang1-{}"),
    "fedora": ("dnf install", "clang llvm llvm-devel lld clang-libs"),
    "suse": ("zypper install", "clang{} llvm{} llvm{}-devel lld{} libclang13"),
    "arch": ("pacman -S", "clang llvm llvm lld clang"),
    "alpine": ("apk add", "clang{} llvm{} llvm{}-dev lld clang{}-libclang"),
}


def _source(clang: str) -> str:
    prefix = os.path.dirname(os.path.dirname(os.path.realpath(clang))) if clang else os.environ.get("CONDA_PREFIX")
    if prefix and os.path.isdir(os.path.join(prefix, "conda-meta")):
        return "conda"
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return "debian"
    return next(
        (name for name in f"{release['ID']} {release.get('ID_LIKE', '')}".split() if name in _SOURCES), "debian"
    )


def install(*parts: str, major: int = 19, clang: str = "") -> str:
    command, packages = _SOURCES[_source(clang)]
    names = dict(zip(_PARTS, packages.split(), strict=True))
    return " ".join([command, *dict.fromkeys(names[part].format(major) for part in parts)])
