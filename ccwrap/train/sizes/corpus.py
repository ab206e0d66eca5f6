"""Choose the files that the model of code size learns from, by their text alone."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ccwrap.train.real import debian, wrappers
from ccwrap.train.real.packages import Package
from ccwrap.train.sizes.packages import LEFT_OUT, PACKAGES

WORK = debian.SOURCES.parent / "sizes"

# Labelling compiles a file many times, so it should hold several functions and be quick to compile.
_FUNCTIONS = range(4, 301)
_MOST_CODE_BYTES = 100_000
_MOST_CODE_BYTES_A_FUNCTION = 2_000
_MOST_FUNCTIONS_A_PACKAGE = 2_200  # counted in the text, of which the preprocessor drops some

# Code that the model is judged on. A conditional include counts too, since the file may hold a copy as a fallback.
_HELD_OUT = re.compile(
    r'^\s*#\s*include\s*[<"](?:[^">\n]*/)?'
    r"(?:lz4|bzlib|lua|lauxlib|stb_|gsl|kiss_?fft|gsm|zlib|zconf|png|samplerate|ogg|vorbis|opus|speex|flac|theora"
    r"|nettle|picojpeg|sglib|slre)",
    re.MULTILINE | re.IGNORECASE,
)
# Embench has other implementations of the same algorithms, whose code would be much alike.
_LIKE_EMBENCH = re.compile(r"(?:^|/)(?:aes|sha256|md5|crc|crc32c?)\.c+$")
_NOT_A_LIBRARY = re.compile(r"test|_windows|(?:^|/)main\.")

_COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
_INCLUDED_SOURCE = re.compile(r'^#\s*include\s*"([^"]+\.c)"', re.MULTILINE)
# From the first column to the brace after a list of parameters.
_DEFINITION = re.compile(r"^[A-Za-z_][^;{}()=#]{0,200}\([^;{}#]{0,1000}\)[\w\s]{0,30}\{", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    package: str
    file: str  # relative to the package's tree
    path: Path
    flags: tuple[str, ...]  # with no level of optimisation and no target


def sources(packages: Iterable[str] | None = None) -> list[Source]:
    """The files of these packages, or of all, in a fixed order. Fetches the packages that are missing."""
    return [
        source for name in sorted(set(PACKAGES if packages is None else packages)) for source in _of(PACKAGES[name])
    ]


def _of(package: Package) -> list[Source]:
    tree = debian.fetch(package.name)
    headers = wrappers.headers(package, WORK / "headers" / package.name)
    folders = (headers, *(tree / folder for folder in package.includes))
    flags = ("-w", *package.flags, *(f"-I{folder}" for folder in folders))
    chosen = []
    left_out = LEFT_OUT.get(package.name, "").split()
    room = _MOST_FUNCTIONS_A_PACKAGE
    # By hash, so that a large package gives a sample of all its parts.
    for file in sorted(package.files(tree), key=lambda file: hashlib.sha256(file.encode()).digest()):
        if (
            _NOT_A_LIBRARY.search(file)
            or _LIKE_EMBENCH.search(file)
            or any(fnmatchcase(Path(file).name, pattern) for pattern in left_out)
        ):
            continue
        functions = _surviving_functions(tree / file)
        if 0 < functions <= room:
            room -= functions
            chosen.append(file)
    return [Source(package.name, file, tree / file, flags) for file in sorted(chosen)]


def _surviving_functions(path: Path) -> int:
    """About how many functions are left of the file after inlining, or 0 if it is to be left out."""
    text = path.read_text(errors="replace")
    templates = (path.parent / name for name in _INCLUDED_SOURCE.findall(text))
    text += "".join(template.read_text(errors="replace") for template in templates if template.exists())
    if _HELD_OUT.search(text):
        return 0
    code = _COMMENT_OR_LITERAL.sub(" ", text)
    definitions = _DEFINITION.findall(code)
    most = min(_MOST_CODE_BYTES, len(definitions) * _MOST_CODE_BYTES_A_FUNCTION)
    if len(definitions) not in _FUNCTIONS or len("".join(code.split())) > most:
        return 0
    return len(definitions) - sum(definition.startswith("static") for definition in definitions) // 2
