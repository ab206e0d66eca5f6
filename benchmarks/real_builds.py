"""Build Debian's sources of real projects with ccwrap, and run their own tests.

Strict mode is on, so that any fallback fails the build. `make setup-figures` installs what the projects need.
"""

from __future__ import annotations

import argparse
import shlex
import sys
from pathlib import Path

from benchmarks import debian
from tests.support import printing
from tests.support.sandbox import CCWRAP, Sandbox, sandbox

_CMAKE = "cmake -B out -DCMAKE_BUILD_TYPE=Release {} && cmake --build out -j$JOBS"
_CONFIGURE = "./configure --disable-shared CFLAGS=-O2 {} && make -j$JOBS"
_CTEST = "ctest --test-dir out -j2 --output-on-failure --no-tests=error"
# Each project's build system, build and tests.
PROJECTS = {
    "lz4": (
        "Make",
        "make -j$JOBS lib lz4 && make -j$JOBS -C tests fuzzer frametest datagen",
        "make -C tests test-lz4-essentials test-fuzzer test-frametest FUZZER_TIME=-T10s",
    ),
    "kissfft": ("CMake, Make", _CMAKE.format("-DKISSFFT_TOOLS=OFF"), _CTEST),
    "gsl": (
        "autotools",
        "autoreconf -fi && ./configure --disable-static CFLAGS=-O2 && make -j$JOBS",
        "make -j$JOBS check",
    ),
    "fmtlib": ("CMake, Ninja, C++", _CMAKE.format("-GNinja -DFMT_DOC=OFF"), _CTEST),
    "tinyxml2": (
        "Meson, C++",
        "meson setup --buildtype=release out && ninja -j$JOBS -C out",
        "mkdir -p resources/out && meson test -C out",
    ),
    # Its `make check` would also run a benchmark against another library, so the tests are run directly.
    "libdeflate": (
        "Make",
        "make -j$JOBS all test_programs",
        'for test in test_*; do LD_LIBRARY_PATH=. "./$test" || exit; done',
    ),
    "bzip2": ("Make", 'make -j$JOBS bzip2 CC="$CC" CFLAGS=-O2', 'make test CC="$CC"'),
    "lcms2": ("autotools", _CONFIGURE.format("--without-jpeg --without-tiff --without-zlib"), "make check"),
    "potrace": ("autotools", _CONFIGURE.format("--disable-zlib"), "make check"),
    "xz-utils": ("autotools", _CONFIGURE.format("--disable-nls --disable-doc --disable-scripts"), "make check"),
    "libsoxr": ("CMake, Make", _CMAKE.format("-DBUILD_TESTS=ON -DWITH_OPENMP=OFF -DWITH_LSR_BINDINGS=OFF"), _CTEST),
    "libxmp": ("autotools", "./configure CFLAGS=-O2 && make -j$JOBS", "make check"),
}


def _compilers(box: Sandbox, seed: int | None) -> dict[str, str]:
    if seed is None:
        return {"CC": CCWRAP, "CXX": f"{CCWRAP}++", "JOBS": "2"}
    found = {"JOBS": "1"}
    for variable, name in ("CC", "c"), ("CXX", "c++"):
        run = shlex.join([sys.executable, "-m", "tests.fuzz.forced_cc", str(seed), name])
        (script := box.folder / f"forced-{name}").write_text(f'#!/bin/sh\nexec {run} "$@"\n')
        script.chmod(0o755)
        found[variable] = str(script)
    return found | {"PYTHONPATH": str(Path(__file__).resolve().parent.parent)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=list(PROJECTS), help=", ".join(PROJECTS))
    parser.add_argument("--clang", default="clang-19")
    parser.add_argument("--forced", type=int, metavar="SEED", help="give every function a random legal plan")
    options = parser.parse_args()
    printing.head("Project", "Build", "Its tests", "Compiles", "Planned functions", "Fallbacks")
    for name in options.projects:
        system, build, test = PROJECTS[name]
        with sandbox(options.clang) as box:
            tree = debian.copy_source(name, box.folder / name)
            for script in build, test:
                box.run("sh", "-c", script, cwd=tree, timeout=3600, **_compilers(box, options.forced))
            stats = box.stats()
        compiles, fallbacks = stats["hits"] + stats["misses"], sum(stats["fallbacks"].values())
        printing.row(name, system, "pass", f"{compiles:,}", stats["planned_functions"], fallbacks)


if __name__ == "__main__":
    main()
