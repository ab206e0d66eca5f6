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
    generated: Mapping[str, str] = field(default_factory=dict)  # headers, each with the command that prints it
    suffix: str = ".c"
    is_libc: bool = False  # and so compiled against its own headers, not picolibc's

    @property
    def driver(self) -> Path:
        return _DRIVERS / f"{self.name}{self.suffix}"

    def files(self, tree: Path) -> list[str]:
        patterns = (f"{folder}/{stem}{self.suffix}" for folder, stems in self.sources.items() for stem in stems.split())
        found = {pattern: list(tree.glob(pattern)) for pattern in patterns}
        if missing := [pattern for pattern, paths in found.items() if not paths]:
            raise RuntimeError(f"{tree} has no {', '.join(missing)}; the recipe is for Debian 12's version")
        return sorted({str(path.relative_to(tree)) for paths in found.values() for path in paths})


# picolibc's, without floats.
_INTEGER_PRINTF = "-Wl,--defsym=vfprintf=__i_vfprintf"
_INTEGER_SCANF = "-Wl,--defsym=vfscanf=__i_vfscanf"

# musl 1.2.3 has no port to RV32. Arm's serves both, without its assembly and with each one's own long double.
_MUSL_PORT = {
    "atomic_arch.h": "#define a_cas a_cas\nint a_cas(volatile int *, int, int);\n",
    "syscall_arch.h": "long __syscall1(), __syscall2(), __syscall3(), __syscall4(), __syscall5(), __syscall6();\n",
    "pthread_arch.h": "extern struct __pthread only_thread;\n#define __get_tp() (uintptr_t)&only_thread\n",
    "bits/fenv.h": "#include <../arch/generic/bits/fenv.h>\n",
    "bits/float.h": "#ifdef __riscv\n#include <../arch/riscv64/bits/float.h>\n"
    "#else\n#include_next <bits/float.h>\n#endif\n",
}
_MICROPYTHON_PORT = (
    "#include <alloca.h>\n#include <stdint.h>\n"
    "typedef intptr_t mp_int_t;\ntypedef uintptr_t mp_uint_t;\ntypedef long mp_off_t;\n"
) + defines(
    "MP_STATE_PORT=MP_STATE_VM MICROPY_NLR_SETJMP MICROPY_ENABLE_GC MICROPY_QSTR_BYTES_IN_HASH"
    " MICROPY_LONGINT_IMPL=MICROPY_LONGINT_IMPL_MPZ MICROPY_FLOAT_IMPL=MICROPY_FLOAT_IMPL_FLOAT"
    " MICROPY_ERROR_REPORTING=MICROPY_ERROR_REPORTING_NORMAL MICROPY_CPYTHON_COMPAT=0 MICROPY_PY_BUILTINS_COMPLEX=0"
    " MICROPY_PY_BUILTINS_STR_UNICODE MICROPY_PY_BUILTINS_PROPERTY=0 MICROPY_PY___FILE__=0 MICROPY_PY_IO=0"
    " MICROPY_PY_SYS=0 MICROPY_COMP_CONST=0 MICROPY_PY_ASYNC_AWAIT=0"
)

_ALL = (
    Program(
        "newlib",
        "newlib",
        {
            "newlib/libc": "ctype/ctype_ ctype/tolower_l errno/errno reent/impure search/qsort",
            "newlib/libc/locale": "locale localeconv lnumeric timelocal",
            "newlib/libc/posix": "coll* regcomp regexec regfree",
            "newlib/libc/stdio": "fflush findfp fwalk makebuf nano-* printf refill sccl snprintf sprintf sscanf stdio"
            " ungetc wbuf wsetup",
            "newlib/libc/stdlib": "abs atof div dtoa environ envlock gdtoa-* getenv_r labs malloc mbtowc_r mlock mprec"
            " nano-mallocr realloc reallocf setenv* strtod strtol strtoll strtoul wctomb_r",
            "newlib/libc/string": "memchr strcasecmp strchr strcmp strcoll strcpy strdup* strncasecmp_l strncmp"
            " strtok_r",
            "newlib/libc/time": "gettzinfo gmtime_r lcltime* mktime month_lengths strftime strptime tz*",
        },
        "newlib/libc/include newlib/libc/time newlib/libc/posix",
        # Its own build compiles some files several times, for streams that are strings and for each part of malloc.
        "-fno-builtin -D_GNU_SOURCE -D_COMPILING_NEWLIB -DINTERNAL_NEWLIB -D_svfprintf_r=_vfprintf_r"
        " -D__ssvfscanf_r=__svfscanf_r -DDEFINE_MALLOC -DDEFINE_FREE -DDEFINE_CALLOC -DDEFINE_REALLOC"
        " -DDEFINE_MALLOC_USABLE_SIZE",
        headers={
            "newlib.h": defines("_NANO_FORMATTED_IO _WANT_REENT_SMALL _LITE_EXIT _MB_LEN_MAX _HAVE_LONG_DOUBLE")
            + "#ifdef __arm__\n#define _LDBL_EQ_DBL\n#endif\n"
        },
        is_libc=True,
    ),
    Program(
        "musl",
        "musl",
        {
            "src/math": "__cos __cosdf __sin __sindf __tan __rem_pio2 __rem_pio2f __rem_pio2_large __fpclassify"
            " __fpclassifyl __signbit __signbitl __math_invalid __math_invalidf __math_divzerof __math_?flowf"
            " asinf atan cbrt cosf erff expf exp2f_data expm1 fabs fabsf floor fmodf frexp frexpl log1p logf* powf*"
            " roundf scalbn sin sqrt sqrtf sqrt_data tan tanh",
            "src/ctype": "isblank isdigit isw* towctrans",
            "src/multibyte": "internal mbtowc wcrtomb wctomb",
            "src/regex": "fnmatch regcomp regexec tre-mem",
            "src/search": "tdelete tsearch twalk",
            "src/stdio": "__toread __towrite __uflow fwrite snprintf sprintf vfprintf vsnprintf vsprintf",
            "src/string": "memchr strchr strchrnul strcmp strncmp strnlen strstr strverscmp wcschr wcslen",
            "src/stdlib": "qsort* strtol",
            "src": "crypt/crypt_md5 crypt/crypt_sha256 errno/* internal/intscan internal/shgetc",
        },
        "arch/arm arch/generic src/include src/internal include",
        "-std=c99 -nostdinc -ffreestanding -D_GNU_SOURCE",
        headers=_MUSL_PORT,
        generated={
            "bits/alltypes.h": "sed -f tools/mkalltypes.sed arch/arm/bits/alltypes.h.in include/alltypes.h.in",
            "bits/syscall.h": "sed p;s/__NR_/SYS_/ arch/arm/bits/syscall.h.in",
        },
        is_libc=True,
    ),
    Program(
        "exfat",
        "fuse-exfat",
        {"libexfat": "*", "mkfs": "*"},
        "libexfat",
        "-Dmain=mkfs_main -D__GNU__ -D__machine_off_t_defined -D_off_t=__INT64_TYPE__",
        f"{_INTEGER_PRINTF} {_INTEGER_SCANF}",
        headers={
            "config.h": defines('VERSION="1.3.0" timezone=_timezone'),
            "endian.h": "#include <machine/endian.h>\n" + defines("__BYTE_ORDER __LITTLE_ENDIAN __BIG_ENDIAN=2"),
            "byteswap.h": "",
            "syslog.h": "enum { LOG_CRIT, LOG_ERR, LOG_WARNING, LOG_DEBUG };\n"
            "void vsyslog(int, const char *, va_list);\n",
        },
    ),
    Program(
        "bearssl",
        "bearssl",
        {
            "src/codec": "ccopy dec32be enc32be",
            "src/ec": "ec_all_m15 ec_c25519_m15 ec_p256_m15 ec_prime_i15 ec_secp* ecdsa_atr ecdsa_rta ecdsa_i??_bits"
            " ecdsa_i15_vrfy_* ecdsa_i31_sign_*",
            "src/hash": "ghash_ctmul multihash sha2small",
            "src/int": "i15_modpow2 i32_div32 i?[15]_add i?[15]_bitlen i?[15]_decmod i?[15]_decode i?[15]_encode"
            " i?[15]_fmont i?[15]_iszero i?[15]_modpow i?[15]_montmul i?[15]_muladd i?[15]_ninv* i?[15]_rshift"
            " i?[15]_sub i?[15]_tmont",
            "src": "mac/hmac rand/hmac_drbg rand/sysrng x509/x509_decoder x509/x509_minimal",
            "src/rsa": "rsa_i15_pkcs1_vrfy rsa_i15_pub rsa_pkcs1_sig_unpad",
            "src/ssl": "prf prf_sha256 ssl_client ssl_engine ssl_engine_default_aesgcm ssl_engine_default_chapol"
            " ssl_hashes ssl_hs_* ssl_rec_chapol ssl_rec_gcm ssl_scert_single_ec ssl_server ssl_server_minf2?",
            "src/symcipher": "aes_ct aes_ct_ctr aes_ct_enc chacha20_ct poly1305_ctmul",
        },
        "inc src samples",
    ),
    Program(
        "micropython",
        "firmware-microbit-micropython",
        {
            "source/py": "argcheck bc binary builtinevex builtinimport compile emitbc emitcommon emitglue formatfloat"
            " gc lexer malloc map modarray modbuiltins modcollections modgc modmath modmicropython modstruct mpprint"
            " mpstate mpz nlrsetjmp obj obj[abdefglmnrtz]* objcell objclosure objint objint_mpz objobject objpolyiter"
            " objs[eil]* objstr objstrunicode opmethods parse parsenum* qstr reader runtime scope sequence smallint"
            " stackctrl unicode vm vstr"
        },
        "inc",
        headers={"mpconfigport.h": _MICROPYTHON_PORT, "mphalport.h": "", "extmod/virtpin.h": ""},
    ),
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
        _INTEGER_SCANF,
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
    Program(
        "pugixml",
        "pugixml",
        {"src": "pugixml"},
        "src",
        "-fno-rtti -DPUGIXML_NO_STL -DPUGIXML_NO_EXCEPTIONS",
        headers={"new": "#include <stddef.h>\ninline void *operator new(size_t, void *at) noexcept { return at; }\n"},
        suffix=".cpp",
    ),
)
PROGRAMS = {program.name: program for program in _ALL}
