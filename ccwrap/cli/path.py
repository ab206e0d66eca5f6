"""Print where the CMake toolchain file, the Meson native file, the shims or the C header are.

example: cmake --toolchain "$(ccwrap path cmake)" -B build
"""

from __future__ import annotations

import argparse
import os

_NAMES = {"cmake": "ccwrap.cmake", "meson": "ccwrap.ini", "shims": "shims", "include": "../../include"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=_NAMES)


def run(options: argparse.Namespace) -> int:
    print(os.path.normpath(os.path.join(options.prefix, "share", "ccwrap", _NAMES[options.what])))
    return 0
