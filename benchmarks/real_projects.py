"""Debian source packages with tests of their own. Each is built with its own flags."""

from __future__ import annotations

import shlex
import sys
from typing import NamedTuple

_PYTHON = shlex.quote(sys.executable)
_LTO = 'export CC="$CC -flto={0} -fuse-ld=lld -w" CXX="$CXX -flto={0} -fuse-ld=lld -w" AR=$LLVM/llvm-ar RANLIB=true; '


class Project(NamedTuple):
    """The commands are for sh."""

    system: str
    build: str
    tests: str

    def cxx(self) -> Project:
        return self._replace(system=f"{self.system}, C++")

    def lto(self, kind: str) -> Project:
        start = _LTO.format(kind)
        return Project(f"{self.system}, {kind} LTO", start + self.build, start + self.tests)


def _autotools(options: str = "", tests: str = "make check") -> Project:
    configure = f"([ -x configure ] || autoreconf -fi) && ./configure --disable-static {options}"
    return Project("autotools", f"{configure} && make -j$JOBS", tests)


def _cmake(options: str = "", tests: str = "ctest --test-dir out --output-on-failure --no-tests=error") -> Project:
    return Project("CMake", f"cmake -B out -DCMAKE_BUILD_TYPE=Release {options} && cmake --build out -j$JOBS", tests)


def _meson(options: str = "", tests: str = "meson test -C out -t 10") -> Project:
    return Project("Meson", f"meson setup --buildtype=release {options} out && ninja -j$JOBS -C out", tests)


def _make(targets: str = "", tests: str = "check", before: str = "true") -> Project:
    make = 'make CC="$CC" CXX="$CXX"'
    return Project("Make", f"{before} && {make} -j$JOBS {targets}", f"{make} {tests}")


def _setuptools(tests: str) -> Project:
    return Project("setuptools", f"{_PYTHON} setup.py build --build-lib out", f"PYTHONPATH=$PWD/out {_PYTHON} {tests}")


_BY_HAND = _make(before="./configure CFLAGS=-O2 CXXFLAGS=-O2")  # not autoconf's; Debian takes its level out
PROJECTS = {
    "box2d": _cmake("-DBOX2D_BUILD_TESTBED=OFF", "out/bin/unit_test").cxx(),
    "brotli": _setuptools("-m unittest discover -s python -p '*compress_test.py' -k _0 -k _6 -k Decompress"),
    "bzip2": _make("bzip2 CFLAGS=-O2", "test"),
    "cjson": _cmake("-DENABLE_CUSTOM_COMPILER_FLAGS=OFF"),
    "clzip": _BY_HAND.lto("full"),
    "cmark": _cmake("-DCMARK_STATIC=OFF"),
    "cminpack": _cmake("-DUSE_BLAS=OFF -DCMINPACK_PRECISION=d"),
    "cppunit": _autotools("--disable-werror --disable-doxygen").cxx(),
    "double-conversion": _cmake("-DBUILD_TESTING=ON").cxx(),
    "ed": _BY_HAND,
    "fribidi": _meson("-Ddocs=false"),
    "gddrescue": _BY_HAND.cxx(),
    "gflags": _cmake("-DBUILD_TESTING=ON -DBUILD_NC_TESTS=OFF -DBUILD_CONFIG_TESTS=OFF").cxx(),
    "giflib": _make(before="echo all: >doc/Makefile"),
    "gperf": _autotools("CXXFLAGS='-O2 -std=gnu++14'").cxx(),
    "hunspell": _autotools("--disable-nls").cxx(),
    "jansson": _autotools(),
    "json-c": _cmake("-DDISABLE_WERROR=ON -DBUILD_STATIC_LIBS=OFF", "USE_VALGRIND=0 ctest --test-dir out"),
    "kissfft": _cmake("-DKISSFFT_TOOLS=OFF"),
    "lcms2": _autotools("--without-jpeg --without-tiff --without-zlib"),
    "libb2": _autotools("--disable-native --disable-openmp"),
    "libccd": _cmake("-DBUILD_TESTING=ON -DENABLE_DOUBLE_PRECISION=ON"),
    "libconfig": _autotools("--disable-examples MAKEINFO=true").cxx(),
    # Its `make check` would also run a benchmark against another library, so the tests are run directly.
    "libdeflate": Project(
        "Make", "make -j$JOBS all test_programs", 'for test in test_*; do LD_LIBRARY_PATH=. "./$test" || exit; done'
    ),
    "libexif": _autotools("--disable-nls --disable-docs"),
    "libjsoncpp": _meson().cxx(),
    "libltc": _autotools(),
    "libmd": _autotools(),
    "libonig": _autotools(),
    "libsoxr": _cmake("-DBUILD_TESTS=ON -DWITH_OPENMP=OFF -DWITH_LSR_BINDINGS=OFF"),
    "libxmp": _autotools(),
    "libyaml": _cmake("-DCMAKE_AR=$AR -DCMAKE_RANLIB=$LLVM/llvm-ranlib").lto("thin"),
    "lmdb": _make("-C libraries/liblmdb mtest mdb_stat", "-C libraries/liblmdb test"),
    "lz4": _make(
        "lib lz4 && make -C tests fuzzer frametest datagen",
        "-C tests test-lz4-essentials test-fuzzer test-frametest FUZZER_TIME=-T3s",
    ),
    "lzip": _BY_HAND.cxx().lto("thin"),
    "lziprecover": _BY_HAND.cxx(),
    "lzlib": _BY_HAND,
    "lzo2": _autotools("--enable-shared"),
    "mawk": _autotools(),
    "muparser": _cmake("-DENABLE_OPENMP=OFF -DENABLE_SAMPLES=OFF").cxx(),
    "patchelf": _autotools().cxx(),
    "popt": _autotools("--disable-nls"),
    "potrace": _autotools("--disable-zlib"),
    "pugixml": _cmake("-DPUGIXML_BUILD_TESTS=ON").cxx(),
    "python-crcmod": _setuptools("-m crcmod.test"),
    "serd": _meson("-Ddocs=disabled").lto("thin"),
    "snappy": _cmake("-DSNAPPY_BUILD_BENCHMARKS=OFF").cxx(),
    "tinyxml2": _meson(tests="mkdir -p resources/out && meson test -C out").cxx(),
    "uchardet": _cmake().cxx(),
    "utf8proc": _cmake("-DUTF8PROC_ENABLE_TESTING=ON"),
    "xz-utils": _autotools("--disable-nls --disable-doc --disable-scripts"),
    "yajl": _cmake(tests="cd test/parsing && ./run_tests.sh ../../out/test/parsing/yajl_test"),
}
