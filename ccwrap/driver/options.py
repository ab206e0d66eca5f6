"""The one table of clang's options.

Each row is a role and the spellings that have it. A role is one of the names below, or the reason
for a bypass. An option that no row matches is UNCACHED if it starts with `-f` or `-g`. Any other
bypasses, since the next word may be its value. In a spelling, a final `*` takes a joined value, `:` a
separate one, and `?` either. `-fno-x` and `-gno-x` are PLAIN where a row names `-fx` or `-gx` and not them.
"""

from __future__ import annotations

# PLAIN: all of its effect is in the IR, in the -cc1 line or in the link, which are all carried over.
PLAIN = "plain"
COMPILE = "compile"
OUTPUT = "output"
LANGUAGE = "source-language"
LEVEL = "level"
DEPENDENCIES = "dependencies"
PREPROCESSOR = "preprocessor"
INSPECTED = "inspected"  # its value decides
UNCACHED = "uncached"  # clang's one compile serves it, so long as it really runs
SIDE_FILES = "side-files"  # the same, and the code generator writes a file that must go with the object

TABLE = (
    (COMPILE, "-c --compile"),
    (OUTPUT, "-o? --output: --output=*"),
    (LANGUAGE, "-x? --language: --language=*"),
    (LEVEL, "-O*"),
    (DEPENDENCIES, "-MD -MMD -MP -MV -MF? -MT? -MQ?"),
    (PREPROCESSOR, "-Wp,*"),
    (INSPECTED, "-Xclang: -mllvm: -mllvm=* --config: --config=*"),
    (PLAIN, """-D? -U? -I? -include? -imacros? -isystem? -iquote? -idirafter? -isysroot? -iprefix? -iwithprefix?
        -iwithprefixbefore? -include-pch: --sysroot: --sysroot=* -nostdinc -nostdinc++ -nostdlibinc -nobuiltininc
        -stdlib++-isystem?
        -undef -std=* --std=* -stdlib=* -ansi -trigraphs -pthread -pipe -W* -w -pedantic -pedantic-errors
        -Qunused-arguments -m* -mthread-model: -meabi: -G? -target: --target=* --gcc-toolchain=*
        --gcc-install-dir=* -B? --param: --param=* -no-canonical-prefixes -integrated-as --no-default-config"""),
    (PLAIN, """-l? -L? -Xlinker: -z: -T? -u: -e: -rpath: -shared -static -static-pie -pie -no-pie -nopie -rdynamic
        -s -r -nostdlib -nostdlib++ -nodefaultlibs -nostartfiles -static-libgcc -shared-libgcc -static-libstdc++
        -rtlib=* --rtlib=* -unwindlib=* --unwindlib=* -fuse-ld=* --ld-path=*"""),
    (PLAIN, """-g -g0 -g1 -g2 -g3 -ggdb* -gdwarf -gdwarf-* -gdwarf32 -gdwarf64 -gline-tables-only -gmlt
        -gcolumn-info -gz -gz=* -gstrict-dwarf -gpubnames -ggnu-pubnames -gsimple-template-names -glldb
        -fdebug-prefix-map=* -ffile-prefix-map=* -fmacro-prefix-map=* -fdebug-compilation-dir=*
        -ffile-compilation-dir=* -fstandalone-debug -flimit-debug-info -fdebug-types-section -fdebug-macro
        -feliminate-unused-debug-types -fdebug-default-version=*"""),
    (PLAIN, """-fPIC -fpic -fPIE -fpie -fplt -fcommon -fvisibility* -fsemantic-interposition -ftls-model=*
        -fdirect-access-external-data -ffunction-sections -fdata-sections -funique-section-names -faddrsig -fident
        -fomit-frame-pointer -funwind-tables -fasynchronous-unwind-tables -fexceptions -fcxx-exceptions -frtti
        -fstack-protector* -fstack-clash-protection -fcf-protection* -ftrivial-auto-var-init=*
        -fzero-call-used-regs=* -fzero-initialized-in-bss -fuse-init-array -fuse-cxa-atexit -fjump-tables
        -falign-functions* -falign-loops* -fmerge-all-constants -foptimize-sibling-calls -fintegrated-as
        -fstrict-* -fwrapv -fwrapv-pointer -ftrapv -fdelete-null-pointer-checks -ffinite-loops -fbuiltin*
        -ffreestanding -fhosted -finline -finline-functions -funroll-loops -fvectorize -fslp-vectorize
        -ftree-vectorize -ftree-slp-vectorize -flto -flto=* -flto-jobs=* -fprofile-use -fprofile-use=*
        -fprofile-instr-use -fprofile-instr-use=* -fopenmp-simd -fopenmp -fopenmp=libomp"""),
    (PLAIN, """-ffast-math -fmath-errno -ffp-contract=* -ffp-model=* -ffinite-math-only -fsigned-zeros
        -ftrapping-math -frounding-math -fassociative-math -freciprocal-math -funsafe-math-optimizations
        -fapprox-func -fhonor-nans -fhonor-infinities -fexcess-precision=* -ffp-exception-behavior=*"""),
    (PLAIN, """-fsigned-char -funsigned-char -fshort-enums -fshort-wchar -fchar8_t -fgnu89-inline -fgnu-keywords
        -fasm -fms-extensions -fdeclspec -fpermissive -fthreadsafe-statics -fsized-deallocation
        -faligned-allocation -faligned-new -fcoroutines -felide-constructors -foperator-names -faccess-control
        -fdollars-in-identifiers -flax-vector-conversions* -fpack-struct* -finput-charset=* -fexec-charset=*
        -ftemplate-* -fconstexpr-* -fbracket-depth=* -fgnuc-version=* -frandom-seed=* -fcolor-diagnostics
        -fdiagnostics-color* -fdiagnostics-show-option -fdiagnostics-absolute-paths -fdiagnostics-format=*
        -fansi-escape-codes -fcaret-diagnostics -fshow-column -fmessage-length=* -ferror-limit=*
        -fmacro-backtrace-limit=* -fspell-checking -fno-crash-diagnostics -fpch-instantiate-templates"""),
    (PLAIN, """-Wa,* -Xassembler: -ffat-lto-objects -fsplit-lto-unit -fopenmp-version=* -fopenmp=libgomp
        -fcx-limited-range -fpatchable-function-entry=* -fblocks -fexperimental-library -fpch-preprocess
        --include-directory: --include-directory=* -fdiagnostics-show-* -fdiagnostics-parseable-fixits -ftabstop=*
        -fparse-all-comments"""),
    # GCC's options, which clang accepts and ignores.
    (PLAIN, """-fmax-errors=* -finline-limit=* -funswitch-loops -fexpensive-optimizations -fprefetch-loop-arrays
        -fstack-check -funroll-all-loops -fgcse -fschedule-insns -fschedule-insns2 -ftracer -fweb"""),
    ("no-object", "-E -S -M -MM -MG -fsyntax-only -emit-llvm -emit-ast --analyze --preprocess --assemble --precompile"),
    ("no-source", "--version -version -qversion -V -v -### --help -help -dumpversion -dumpmachine -print-* --print-*"),
    ("instrumented", """-fsanitize* --coverage -coverage -fprofile-arcs -ftest-coverage -fprofile-generate*
        -fprofile-instr-generate* -fcs-profile-generate* -fcoverage-mapping -finstrument-functions* -pg -p
        -fxray-instrument -fmemory-profile* -fpseudo-probe-for-profiling -finstrument-function-entry-bare"""),
    (SIDE_FILES, "-gsplit-dwarf* -fstack-usage"),
    (UNCACHED, """-ftime-trace* -ftime-report* -fsave-optimization-record* -foptimization-record-* -R* -H
        --serialize-diagnostics: -serialize-diagnostics: -grecord-* -frecord-* -object-file-name=* -Xpreprocessor:
        -fmodule* -fprebuilt-module-path=* -fcxx-modules -module-dependency-dir:"""),
    ("several-steps", """-save-temps* --save-temps* -fno-integrated-as -no-integrated-as -fembed-bitcode* -MJ?
        -gen-cdb-fragment-path: -fopenmp-targets=* -fsycl* -fthinlto-index=* -fthin-link-bitcode=* -fdriver-only"""),
    ("compiler-internals", "-mmlir: -fplugin* -fpass-plugin=* -fveclib=* -fdebug-pass* -fglobal-isel"),
)  # fmt: skip

SPELLINGS = {spelling: role for role, spellings in TABLE for spelling in spellings.split()}
_NAMES = {spelling.rstrip("*?:") for spelling in SPELLINGS}
_JOINED_LENGTHS = sorted({len(spelling) - 1 for spelling in SPELLINGS if spelling[-1] in "*?"}, reverse=True)


def describe(word: str) -> tuple[str, str, bool]:
    """An option's role, its name without a joined value, and whether the next word is its value."""
    if word[-1] not in "*?:" and word in SPELLINGS:
        return SPELLINGS[word], word, False
    if role := SPELLINGS.get(word + ":") or SPELLINGS.get(word + "?"):
        return role, word, True
    for length in _JOINED_LENGTHS:
        name = word[:length]
        if role := SPELLINGS.get(name + "*") or SPELLINGS.get(name + "?"):
            return role, name, False
    if word[2:5] == "no-" and (opposite := describe(word[:2] + word[5:]))[0] != "unknown-option":
        return UNCACHED if opposite[1] not in _NAMES else PLAIN, word, False
    return UNCACHED if word[:2] in ("-f", "-g") else "unknown-option", word, False


def first_to_heed(configured: list[str]) -> str:
    """Of a configuration file's options, one that ccwrap would have to see in the command; or nothing."""
    words = iter(configured)
    for word in words:
        role, _, separate = describe(word) if word.startswith("-") and word != "-" else ("", "", False)
        if role != PLAIN or word.startswith(("-flto", "-fno-lto", "-ffreestanding")):
            return word
        if separate:
            next(words, "")
    return ""
