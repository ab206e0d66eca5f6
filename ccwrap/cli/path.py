"""Print where the CMake toolchain file, the Meson native file or the shims are.

example: cmake --toolchain "$(ccwrap path cmake)" -B build
"""

from __future__ import annotations

import argparse
import os

_NAMES = {"cmake": "ccwrap.cmake", "meson": "ccwrap.ini", "shims": "shims"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=_NAMES)


def run(options: argparse.Namespace) -> int:
    print(os.path.join(options.prefix, "share", "ccwrap", _NAMES[options.what]))
    return 0
