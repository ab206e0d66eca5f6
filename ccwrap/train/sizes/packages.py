"""The packages that the model of code size learns from: their files, their licence, and how they compile."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ccwrap.train.real import packages as real
from ccwrap.train.real.packages import Package, defines


def _wider(
    name: str, sources: Mapping[str, str], includes: str = "", headers: Mapping[str, str] | None = None
) -> Package:
    """A package of the corpus of loops, with other files."""
    base = real.PACKAGES[name]
    return replace(
        base,
        sources=sources,
        includes=(*base.includes, *includes.split()),
        headers={**base.headers, **(headers or {})},
    )


def _have(names: str) -> str:
    return defines(" ".join(f"HAVE_{name}" for name in names.split()))


_POSIX = _have(
    "CTYPE_H ERRNO_H FCNTL_H FLOAT_H INTTYPES_H LIMITS_H MATH_H STDARG_H STDINT_H STDLIB_H STRING_H SYS_STAT_H"
    " SYS_TYPES_H TIME_H UNISTD_H WCHAR_H"
)
_ARCHIVE = (
    _POSIX
    + _have("WCSCPY WCSLEN WMEMCMP WMEMCPY WMEMMOVE STRCHR STRRCHR MEMMOVE SYS_WAIT_H GRP_H PWD_H")
    + _have(
        " ".join(
            f"DECL_{name}"
            for name in "SIZE_MAX SSIZE_MAX UINT32_MAX INT32_MAX INT32_MIN UINT64_MAX INT64_MAX INT64_MIN UINTMAX_MAX"
            " INTMAX_MAX INTMAX_MIN".split()
        )
    )
)
_JPEG_PARTS = "C_ARITH_CODING D_ARITH_CODING BMP GIF PPM TARGA"
_XML_PARTS = "TREE OUTPUT PUSH READER PATTERN WRITER SAX1 VALID HTML C14N CATALOG XPATH XPTR XINCLUDE UNICODE REGEXP"
_XML_VERSION = (
    "#include <libxml/xmlexports.h>\n"
    + defines(" ".join(f"LIBXML_{part}_ENABLED" for part in f"{_XML_PARTS} AUTOMATA SCHEMAS SCHEMATRON".split()))
    + defines('LIBXML_VERSION=20914 LIBXML_DOTTED_VERSION="2.9.14" LIBXML_VERSION_STRING="20914"')
    + "#define ATTRIBUTE_UNUSED\n#define XML_DEPRECATED\n"
    + "#define LIBXML_ATTR_ALLOC_SIZE(x)\n#define LIBXML_ATTR_FORMAT(f, a)\n"
)
_LWIP_PARTS = (
    "IPV6 IPV6_DHCP6 IGMP RAW DHCP AUTOIP DNS SNMP ALTCP NETIF_API MDNS_RESPONDER NUM_NETIF_CLIENT_DATA SNMP_V3"
)
_LWIP = defines(" ".join(f"LWIP_{part}" for part in _LWIP_PARTS.split())) + defines(
    "PPP_SUPPORT PPP_IPV6_SUPPORT PAP_SUPPORT CHAP_SUPPORT PPPOE_SUPPORT VJ_SUPPORT MIB2_STATS MEM_ALIGNMENT=4"
    " IPV6_FRAG_COPYHEADER LWIP_PROVIDE_ERRNO LWIP_TIMEVAL_PRIVATE=0 LWIP_NOASSERT"
    " MSCHAP_SUPPORT EAP_SUPPORT CCP_SUPPORT MPPE_SUPPORT PPPOL2TP_SUPPORT LWIP_PPP_API PPP_SERVER PRINTPKT_SUPPORT"
)

_ALL = (
    Package("box2d", "MIT", {"src": "*/*.cpp"}, ("include", "src"), ("-DNDEBUG",)),
    Package("chipmunk", "MIT", {"src": "*.c"}, ("include",), ("-DNDEBUG",)),
    Package("cjson", "MIT", {".": "cJSON*.c"}),
    Package(
        "cmark",
        "BSD-2-Clause and MIT",
        {"src": "*.c"},
        ("src",),
        headers={
            "config.h": "#include <stdbool.h>\n#define CMARK_ATTRIBUTE(list)\n" + defines("CMARK_INLINE=inline"),
            "cmark_export.h": "#define CMARK_EXPORT\n",
            "cmark_version.h": defines('CMARK_VERSION=7682 CMARK_VERSION_STRING="0.30.2"'),
        },
    ),
    _wider("darknet", {"src": "*.c"}),
    _wider("hmmer", {"easel": "esl_*.c"}),
    _wider(
        "hypre",
        {"src": "utilities/*.c seq_mv/*.c struct_mv/*.c multivector/*.c krylov/*.c parcsr_mv/*.c IJ_mv/*.c"},
        "src/struct_mv src/krylov src/parcsr_block_mv src/seq_block_mv",
    ),
    Package(
        "jansson",
        "MIT",
        {"src": "*.c"},
        ("src", "android"),
        ("-DHAVE_CONFIG_H",),
        headers={"jansson_private_config.h": _POSIX},
    ),
    _wider("leptonlib", {"src": "*.c"}),
    Package(
        "leveldb",
        "BSD-3-Clause",
        {".": "db/*.cc table/*.cc util/*.cc helpers/memenv/*.cc"},
        (".", "include"),
        ("-DLEVELDB_PLATFORM_POSIX", "-DNDEBUG", "-fno-exceptions", "-fno-rtti"),
    ),
    Package(
        "libarchive",
        "BSD-2-Clause, in parts with BSD-3-Clause or MIT",
        {"libarchive": "archive_*.c"},
        ("libarchive",),
        ("-DHAVE_CONFIG_H",),
        headers={"config.h": _ARCHIVE},
    ),
    _wider(
        "libjpeg-turbo",
        {".": "j[cdmq]*.c rd*.c wr*.c transupp.c"},
        headers={
            "jconfig.h": real.PACKAGES["libjpeg-turbo"].headers["jconfig.h"]
            + defines(" ".join(f"{part}_SUPPORTED" for part in _JPEG_PARTS.split())),
            "jconfigint.h": defines(
                'INLINE=inline SIZEOF_SIZE_T=__SIZEOF_SIZE_T__ FALLTHROUGH=; THREAD_LOCAL=__thread BUILD="1"'
            ),
        },
    ),
    Package("libjsoncpp", "MIT or public domain", {"src/lib_json": "*.cpp"}, ("include",)),
    _wider("libvpx", {"vpx_dsp": "*.c", "vpx/src": "*.c", "vpx_scale/generic": "*.c", "vpx_mem": "*.c"}),
    Package(
        "libxml2",
        "MIT and ISC",
        {".": "*.c"},
        ("include",),
        headers={"config.h": _POSIX + _have("VA_COPY"), "libxml/xmlversion.h": _XML_VERSION},
    ),
    Package(
        "libyaml",
        "MIT",
        {"src": "*.c"},
        ("include",),
        (
            *(f"-DYAML_VERSION_{part}=1" for part in ("MAJOR", "MINOR", "PATCH")),
            '-DYAML_VERSION_STRING="1"',
            "-DNDEBUG",
        ),
    ),
    _wider("liquid-dsp", {"src": "*/src/*.c"}),
    Package(
        "lwip",
        "BSD-3-Clause and like licences",
        {"src": "core/**/*.c api/*.c netif/*.c netif/ppp/*.c apps/*/*.c"},
        ("src/include",),
        headers={
            "lwipopts.h": _LWIP,
            "arch/cc.h": "#include <stdlib.h>\n#include <sys/time.h>\n#define LWIP_RAND() ((u32_t)rand())\n",
            "arch/sys_arch.h": "#pragma once\ntypedef void *sys_sem_t, *sys_mutex_t, *sys_mbox_t, *sys_thread_t;\n"
            "typedef int sys_prot_t;\n",
        },
    ),
    Package("mbedtls", "Apache-2.0", {"library": "*.c"}, ("include", "library"), ("-Dunix",)),
    Package("mujs", "ISC and MIT", {".": "js*.c regexp.c utf.c"}),
    Package(
        "nghttp2",
        "MIT",
        {"lib": "*.c"},
        ("lib/includes",),
        ("-DHAVE_ARPA_INET_H", "-DHAVE_NETINET_IN_H", "-DHAVE_TIME_H", "-DNDEBUG"),
        headers={"nghttp2/nghttp2ver.h": defines('NGHTTP2_VERSION="1.52.0" NGHTTP2_VERSION_NUM=0x013400')},
    ),
    _wider(
        "openh264",
        {"codec": "common/src/*.cpp encoder/core/src/*.cpp processing/src/*/*.cpp"},
    ),
    _wider("openjpeg2", {"src/lib/openjp2": "*.c"}),
    Package("re2", "BSD-3-Clause", {"re2": "*.cc"}, (".",), ("-DNDEBUG",)),
    _wider(
        "sundials",
        {"src": "sundials/*.c arkode/*.c cvode/*.c kinsol/*.c ida/*.c nvector/serial/*.c sunnonlinsol/[fn]*/*.c"},
    ),
    Package("tinyxml2", "Zlib", {".": "tinyxml2.cpp"}),
    _wider("wavpack", {"src": "*.c"}),
    Package("yaml-cpp", "MIT", {"src": "*.cpp"}, ("include",)),
)
PACKAGES = {package.name: package for package in _ALL}

# Patterns for files that are templates, need a library or a processor that is not there, or are configured away.
LEFT_OUT = {
    "liquid-dsp": "*.proto.c *.avx*.c *.sse*.c *.mmx.c *.neon.c *.av.c",
    "hmmer": "*_avx* *_sse* *_neon* *_vmx* *_mpi*",
    "libxml2": "trio*",
    "openjpeg2": "*_manager.c",
    "sundials": "*xbraid*",
}
