"""Build Debian's sources of real projects with ccwrap, and run their own tests.

Strict mode is on, so that any fallback fails the build. `make setup-figures` installs what the projects need.
"""

from __future__ import annotations

import argparse

from benchmarks import debian, printing
from benchmarks.sandbox import CCWRAP, sandbox

_CMAKE = 'cmake -B out --toolchain "$($CC path cmake)" -DCMAKE_BUILD_TYPE=Release {} && cmake --build out -j2'
_CTEST = "ctest --test-dir out -j2 --output-on-failure --no-tests=error"
# Each project's build system, build and tests.
PROJECTS = {
    "lz4": (
        "Make",
        "make -j2 lib lz4 && make -j2 -C tests fuzzer frametest datagen",
        "make -C tests test-lz4-essentials test-fuzzer test-frametest FUZZER_TIME=-T10s",
    ),
    "kissfft": ("CMake, Make", _CMAKE.format("-DKISSFFT_TOOLS=OFF"), _CTEST),
    "gsl": (
        "autotools",
        "autoreconf -fi && ./configure --disable-static CFLAGS=-O2 && make -j2",
        "make -j2 check",
    ),
    "fmtlib": ("CMake, Ninja, C++", _CMAKE.format("-GNinja -DFMT_DOC=OFF"), _CTEST),
    "tinyxml2": (
        "Meson, C++",
        'meson setup --native-file "$($CC path meson)" --buildtype=release out && ninja -C out',
        "mkdir -p resources/out && meson test -C out",
    ),
    # Its `make check` would also run a benchmark against another library, so the tests are run directly.
    "libdeflate": (
        "Make",
        "make -j2 all test_programs",
        'for test in test_*; do LD_LIBRARY_PATH=. "./$test" || exit; done',
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=list(PROJECTS), help=", ".join(PROJECTS))
    parser.add_argument("--clang", default="clang-19")
    options = parser.parse_args()
    printing.head("Project", "Build", "Its tests", "Compiles", "Planned functions", "Fallbacks")
    for name in options.projects:
        system, build, test = PROJECTS[name]
        with sandbox(options.clang) as box:
            tree = debian.copy_source(name, box.folder / name)
            path = f"{CCWRAP.rpartition('/')[0]}:{box.env['PATH']}"
            for script in build, test:
                box.run("sh", "-c", script, cwd=tree, timeout=3600, CC=CCWRAP, CXX=CCWRAP + "++", PATH=path)
            stats = box.stats()
        compiles, fallbacks = stats["hits"] + stats["misses"], sum(stats["fallbacks"].values())
        printing.row(name, system, "pass", f"{compiles:,}", stats["planned_functions"], fallbacks)


if __name__ == "__main__":
    main()
