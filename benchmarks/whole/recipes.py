"""The programs. The set is fixed: none is dropped or swapped for how it scores."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path

from benchmarks.libraries.programs import WORKLOADS as LIBRARY_WORKLOADS
from benchmarks.whole.recipe import Debian, Making, PyPI, Recipe

WORKLOADS = Path(__file__).resolve().parent / "workloads"
_PYTHON = shlex.quote(sys.executable)
_STATIC = "./configure --disable-shared --enable-static"
_CMAKE = "cmake -B out -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF"
_NO_FAST_MATH = "-fno-fast-math"
_BOTH_INPUTS = '"$BIN/app" 1; "$BIN/app" 2'


def _ours(*paths: Path) -> dict[str, str]:
    """These files and the workloads' support, in the tree's folder `ours`."""
    return {f"ours/{path.name}": path.read_text() for path in (*paths, *sorted(LIBRARY_WORKLOADS.glob("support.*")))}


def _link_app(flags: str, libraries: str, linker: str = "$CC") -> str:
    return f"(cd ours && for c in *.c; do $CC $CFLAGS {flags} -c $c || exit; done && {linker} *.o {libraries} -o app)"


def _upstream_makefile(patch: str, path: str) -> str:
    """Debian's patch makes it link shared libraries. Quilt keeps the file as it was."""
    return f"cp .pc/{patch}/{path} {path}"


def _library(name: str, configure: str, build: str, undo_fast_math: str = "") -> Recipe:
    """Under its workload of the library benchmark."""
    added = _ours(LIBRARY_WORKLOADS / f"{name}.c")
    making = Making(source=Debian(name), added=added, configure=configure, build=build, undo_fast_math=undo_fast_math)
    return Recipe(name=name, making=making, products="ours/app", run=_BOTH_INPUTS)


NUMERIC = (
    _library(
        "gsl",
        f"autoreconf -fi && {_STATIC}",
        "make && " + _link_app("-I..", "../.libs/libgsl.a ../cblas/.libs/libgslcblas.a -lm"),
    ),
    _library(
        "meschach",
        "CC=gcc ./configure --with-all",  # its probes are too old for clang
        'make static CC="$CC" CFLAGS="$CFLAGS -std=gnu99 -w -D_REENTRANT" && '
        + _link_app("-I.. -std=gnu99 -w", "../libmeschach.a -lm"),
    ),
    _library(
        "kissfft",
        f"{_CMAKE} -DKISSFFT_STATIC=ON -DKISSFFT_TEST=OFF -DKISSFFT_TOOLS=OFF",
        "make -C out && " + _link_app("-I..", "../out/libkissfft-float.a -lm"),
        undo_fast_math=_NO_FAST_MATH,
    ),
    _library(
        "libgsm",
        "true",
        'make ./lib/libgsm.a CC="$CC" CCFLAGS="-c $CFLAGS -DNeedFunctionPrototypes=1" MULHACK=-DUSE_FLOAT_MUL && '
        + _link_app("-I../inc", "../lib/libgsm.a -lm"),
    ),
    _library(
        "libstb",
        "true",
        "make libstb.a OBJS=stb_image_resize.o && " + _link_app("-I..", "../libstb.a -lm"),
    ),
    Recipe(
        name="lame",
        making=Making(
            source=Debian("lame"),
            configure="ac_cv_lib_termcap_initscr=no ac_cv_lib_curses_initscr=no ac_cv_lib_ncurses_initscr=no "
            f"ac_cv_header_termcap_h=no ac_cv_header_ncurses_termcap_h=no {_STATIC} --disable-gtktest",
            build="make",
        ),
        products="frontend/lame",
        inputs=("excerpt.wav",),
        run='"$BIN/lame" --quiet "$IN/excerpt.wav" constant.mp3; "$BIN/lame" --quiet -V2 "$IN/excerpt.wav" varying.mp3',
    ),
    Recipe(
        name="mpg123",
        making=Making(
            source=Debian("mpg123"),
            configure=f"{_STATIC} --with-cpu=generic --with-audio=dummy --disable-modules --with-network=none",
            build="make src/mpg123",
            undo_fast_math=_NO_FAST_MATH,
        ),
        products="src/mpg123",
        inputs=("song.mp3",),
        run='"$BIN/mpg123" --quiet --wav song.wav "$IN/song.mp3"',
    ),
    Recipe(
        name="x264",
        making=Making(
            source=Debian("x264"),
            configure="./configure --bit-depth=8 --disable-asm --disable-thread --disable-opencl --disable-avs "
            "--disable-swscale --disable-lavf --disable-ffms --disable-gpac --disable-lsmash",
            build="make",
            undo_fast_math=_NO_FAST_MATH,
        ),
        products="x264",
        inputs=("clip.y4m",),
        run='"$BIN/x264" --quiet --no-progress --threads 1 -o clip.264 "$IN/clip.y4m"',
    ),
    Recipe(
        name="libsoxr",
        making=Making(
            source=Debian("libsoxr"),
            configure=f"{_CMAKE} -DWITH_OPENMP=OFF -DWITH_CR32S=OFF -DWITH_CR64S=OFF -DWITH_LSR_BINDINGS=OFF "
            "-DBUILD_TESTS=OFF -DBUILD_EXAMPLES=ON",
            build="make -C out 3-options-input-fn",
        ),
        products="out/examples/3-options-input-fn",
        inputs=("movement.raw",),
        # Rates, channels, sample types and quality. Type 11 is 16 bits without dither, whose seed is the clock.
        run='for job in "48000 2 3 11 4" "16000 2 3 11 4" "48000 2 3 11 6"; do '
        '"$BIN/3-options-input-fn" 44100 $job <"$IN/movement.raw" >"$job.raw"; done',
    ),
    Recipe(
        name="soundtouch",
        making=Making(
            source=Debian("soundtouch"),
            configure=f'CXXFLAGS="$CXXFLAGS -DSOUNDTOUCH_DISABLE_X86_OPTIMIZATIONS" {_CMAKE} -DOPENMP=OFF',
            build="make -C out",
            undo_fast_math=f"-O3 {_NO_FAST_MATH}",  # for its -Ofast
        ),
        products="out/soundstretch",
        inputs=("excerpt.wav",),
        run='"$BIN/soundstretch" "$IN/excerpt.wav" faster.wav -tempo=15; '
        '"$BIN/soundstretch" "$IN/excerpt.wav" lower.wav -pitch=-3',
    ),
    Recipe(
        name="eigen",
        making=Making(
            source=Debian("eigen3"),
            added=_ours(*sorted((WORKLOADS / "eigen").iterdir())),
            configure=f"{_CMAKE} -S ours",
            build="make -C out",
        ),
        products="out/app",
        run='"$BIN/app" 1',
    ),
    Recipe(
        name="bottleneck",
        making=Making(
            source=PyPI("bottleneck", "1.4.2"),
            build=f"{_PYTHON} setup.py build --build-lib out build_py --compile",
            undo_level="-O3",  # for its -O2
        ),
        products="out/bottleneck/*.so",
        package="out/bottleneck",
        run=f'OPENBLAS_NUM_THREADS=1 PYTHONPATH="$BIN" {_PYTHON} {shlex.quote(str(WORKLOADS / "time_series.py"))}',
    ),
    Recipe(
        name="zimg",
        making=Making(
            source=Debian("zimg"),
            added=_ours(WORKLOADS / "zimg.c"),
            configure=f"autoreconf -fi && {_STATIC} --disable-simd",
            build="make && " + _link_app("-I../src/zimg/api", "../.libs/libzimg.a", "$CXX"),
        ),
        products="ours/app",
        inputs=("photograph.rgb",),
        run='"$BIN/app" <"$IN/photograph.rgb"',
    ),
)

GENERAL = (
    Recipe(
        name="lz4",
        making=Making(
            source=Debian("lz4"),
            configure=_upstream_makefile("0001-Fix-static-link.patch", "programs/Makefile"),
            build="make -C programs",
        ),
        products="programs/lz4",
        inputs=("long.txt", "short.txt"),
        run='"$BIN/lz4" -q "$IN/long.txt" long.lz4; "$BIN/lz4" -q -d long.lz4 long.txt; '
        '"$BIN/lz4" -q -9 "$IN/short.txt" short.lz4',
    ),
    Recipe(
        name="bzip2",
        making=Making(
            source=Debian("bzip2"),
            configure=_upstream_makefile("makefile.diff", "Makefile"),
            build='make bzip2 CC="$CC" CFLAGS="$CFLAGS -D_FILE_OFFSET_BITS=64"',
        ),
        products="bzip2",
        inputs=("short.txt",),
        run='"$BIN/bzip2" <"$IN/short.txt" >short.bz2; "$BIN/bzip2" -d <short.bz2',
    ),
    Recipe(
        name="lua5.4",
        making=Making(
            source=Debian("lua5.4"),
            added={"src/lua5.4-deb-multiarch.h": '#define DEB_HOST_MULTIARCH ""\n'},
            configure=_upstream_makefile("0001-build-system.patch", "src/Makefile"),
            build='make -C src linux CC="$CC -std=gnu99" MYCFLAGS="$CFLAGS"',
        ),
        products="src/lua",
        run='"$BIN/lua" -e "local run = loadfile() run(1) run(2)" <'
        + shlex.quote(str(LIBRARY_WORKLOADS / "lua5.4.lua")),
    ),
    Recipe(
        name="sqlite3",
        making=Making(
            source=Debian("sqlite3"),
            # Releases come with these two files generated.
            configure=f"ac_cv_header_zlib_h=no ac_cv_search_deflate=no {_STATIC} --disable-readline --disable-tcl "
            "&& make sqlite3.c shell.c",
            build="make sqlite3",
        ),
        products="sqlite3",
        inputs=("customers.csv", "products.csv", "orders.csv"),
        run=f'cd "$IN"; "$BIN/sqlite3" -bail -init /dev/null <{shlex.quote(str(WORKLOADS / "shop.sql"))}',
    ),
    Recipe(
        name="zstd",
        making=Making(
            source=Debian("libzstd"),
            build="make -C programs ZSTD_NO_ASM=1 ZSTD_LEGACY_SUPPORT=0 "
            "HAVE_THREAD=0 HAVE_ZLIB=0 HAVE_LZMA=0 HAVE_LZ4=0",
        ),
        products="programs/obj/*/zstd",
        inputs=("long.txt", "short.txt"),
        run='"$BIN/zstd" -q "$IN/long.txt" -o long.zst; "$BIN/zstd" -q -d long.zst -o long.txt; '
        '"$BIN/zstd" -q -9 "$IN/short.txt" -o short.zst',
    ),
)

RECIPES = {recipe.name: recipe for recipe in (*NUMERIC, *GENERAL)}
