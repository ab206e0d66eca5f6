"""Which of each library's sources may be needed, and how its own build compiles them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Recipe:
    sources: str  # glob patterns; what the workload does not reach is dropped
    flags: str  # the project keeps the library in lib/
    exclude: str = ""  # patterns for programs, tests and templates among the sources
    configure: str = ""  # a shell command
    generated: Mapping[str, str] = field(default_factory=dict)
    link: str = "-lm"


_GSL_PARTS = "blas block cblas complex err linalg matrix permutation sys vector"

RECIPES = {
    # One file wraps all of BLAS, so without section collection the link would need all of cblas.
    "gsl": Recipe(
        " ".join(f"{part}/*.c" for part in _GSL_PARTS.split()),
        "-DHAVE_CONFIG_H -Ilib -ffunction-sections",
        exclude="test*.c *_source.c cblas/hypot.c linalg/apply_givens.c linalg/svdstep.c linalg/*_common.c",
        configure="./configure --no-create && ./config.status config.h gsl_version.h && cp */gsl_*.h gsl*.h gsl",
        link="-Wl,--gc-sections -lm",
    ),
    # Its memory statistics name every type, which would bring in the sparse and complex parts.
    "meschach": Recipe(
        "*.c",
        "-std=gnu99 -w -DHAVE_CONFIG_H -D_REENTRANT -Ilib -ffunction-sections",
        exclude="*tort*.c tut*.c *macheps.c maxint.c arnoldi.c conjgrad.c lanczos.c extras.c",
        configure="CC=gcc ./configure --with-all",  # its probes are too old for clang
        link="-Wl,--gc-sections -lm",
    ),
    "kissfft": Recipe("kiss_*.c", "-Dkiss_fft_scalar=float -Ilib"),
    "libgsm": Recipe(
        "src/*.c", "-w -DSASR -DWAV49 -DUSE_FLOAT_MUL -DNeedFunctionPrototypes=1 -Ilib/inc", exclude="toast*.c"
    ),
    "libstb": Recipe(
        "stb_image_resize.c",
        "-Ilib",
        generated={"stb_image_resize.c": '#define STB_IMAGE_RESIZE_IMPLEMENTATION\n#include "stb_image_resize.h"\n'},
    ),
    "lz4": Recipe("lib/lz4.c lib/lz4hc.c", "-DXXH_NAMESPACE=LZ4_ -Ilib/lib"),
    "bzip2": Recipe(
        "blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c",
        "-D_FILE_OFFSET_BITS=64 -Ilib",
    ),
    "lua5.4": Recipe(
        "src/*.c",
        "-std=gnu99 -DLUA_COMPAT_5_3 -DLUA_USE_LINUX -Ilib/src",
        exclude="lua.c luac.c",
        generated={"src/lua5.4-deb-multiarch.h": '#define DEB_HOST_MULTIARCH "x86_64-linux-gnu"\n'},
        link="-lm -ldl",
    ),
}
