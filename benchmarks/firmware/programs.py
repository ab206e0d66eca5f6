"""The code bases: for each, the files that its image needs, and the configuration that its own build would write."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ccwrap.train.real.packages import defines

_DRIVERS = Path(__file__).resolve().with_name("drivers")


@dataclass(frozen=True)
class Program:
    name: str  # also of its driver
    package: str  # Debian's source package
    sources: Mapping[str, str]  # folders, each with patterns for the stems of its files
    includes: str = ""
    flags: str = ""
    link: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    suffix: str = ".c"
    is_libc: bool = False  # and so compiled against its own headers, not picolibc's

    @property
    def driver(self) -> Path:
        return _DRIVERS / f"{self.name}{self.suffix}"

    def files(self, tree: Path) -> list[str]:
        patterns = (f"{folder}/{stem}{self.suffix}" for folder, stems in self.sources.items() for stem in stems.split())
        return sorted({str(path.relative_to(tree)) for pattern in patterns for path in tree.glob(pattern)})


_INTEGER_STDIO = "-Wl,--defsym=vfprintf=__i_vfprintf,--defsym=vfscanf=__i_vfscanf"  # picolibc's, without floats

_ALL = (
    Program(
        "lua",
        "lua5.4",
        {
            "src": "lapi lauxlib lbaselib lcode lcorolib lctype ldebug ldo ldump lfunc lgc llex lmathlib lmem lobject"
            " lopcodes lparser lstate lstring lstrlib ltable ltablib ltm lundump lutf8lib lvm lzio"
        },
        "src",
        "-Dluai_makeseed(L)=1",
        headers={"lua5.4-deb-multiarch.h": ""},
    ),
    Program("tinyscheme", "tinyscheme", {".": "scheme"}, ".", "-DSTANDALONE=0 -DUSE_STRLWR=0"),
    Program(
        "hfs",
        "hfsutils",
        {"libhfs": "block btree data file hfs low medium node record volume"},
        "libhfs",
        "-DHAVE_MKTIME",
        _INTEGER_STDIO,
    ),
    Program("nanopb", "nanopb", {".": "pb_*"}, "."),
    Program(
        "libcbor",
        "libcbor",
        {"src": "cbor cbor/* cbor/internal/*"},
        "src",
        headers={
            "cbor/cbor_export.h": "#define CBOR_EXPORT\n",
            "cbor/configuration.h": defines(
                "CBOR_CUSTOM_ALLOC=0 CBOR_BUFFER_GROWTH=2 CBOR_MAX_STACK_SIZE=64 CBOR_PRETTY_PRINTER=0"
                " CBOR_RESTRICT_SPECIFIER=restrict CBOR_MAJOR_VERSION=0 CBOR_MINOR_VERSION=8 CBOR_PATCH_VERSION=0"
            ),
        },
    ),
    Program(
        "yajl",
        "yajl",
        {"src": "yajl yajl_alloc yajl_buf yajl_encode yajl_gen yajl_lex yajl_parser yajl_tree"},
        "src/api",
        headers={"yajl/yajl_common.h": "#include_next <yajl_common.h>\n"},
    ),
    Program("http-parser", "http-parser", {".": "http_parser"}, "."),
)
PROGRAMS = {program.name: program for program in _ALL}
