"""Settings: the environment, then the project's ccwrap.toml, then the user's, then defaults."""

from __future__ import annotations

import os

from ccwrap import files, installation
from ccwrap.errors import UserError
from ccwrap.spelling import unknown

FILE_NAME = "ccwrap.toml"
LOCK_NAME = "ccwrap.lock"
VERSION = "1"
_TRUTH = dict.fromkeys(("1", "true", "on", "yes"), True) | dict.fromkeys(("0", "false", "off", "no"), False)
_OBJECTIVES = ("auto", "speed", "size", "energy")
MOST_CANDIDATES = 8
TUNE_KEYS = (
    "build", "run", "confirm", "outputs", "filter", "tolerance", "absolute_tolerance", "objective", "meter", "budget",
    "overlap", "clock",
)  # fmt: skip
DEFAULTS = {
    "enable": "",
    "cc": "",
    "cxx": "",
    "opt": "",
    "dir": "",
    "models": "",
    "logfile": "",
    "maxsize": "5 GiB",
    "objective": "auto",
    "candidates": "2",
    "coarsen": "0",
    "exclude": "",
    "plugin": "true",
    "ast": "false",
    "clones": "true",
    "reassociate": "",
    "server": "true",
    "server_idle": "120",
    "strict": "false",
    "timeout": "30",
}
# A project's file may come from a stranger. These choose what is run, loaded or written to.
_TRUSTED_ONLY = ("cc", "cxx", "opt", "dir", "models", "logfile")


def find_upward(name: str, source: str = "") -> str:
    """The nearest such file above the working folder or, for a build outside the tree, above the source."""
    try:
        starts = [os.getcwd(), *([os.path.dirname(os.path.abspath(source))] if source else [])]
    except OSError:
        return ""
    for folder in starts:
        while not os.path.isfile(path := os.path.join(folder, name)) and folder != "/":
            folder = os.path.dirname(folder)
        if os.path.isfile(path):
            return path
    return ""


def _home(variable: str, default: str) -> str:
    given, home = os.environ.get(variable, ""), os.environ.get("HOME", "")
    return given if given.startswith("/") else os.path.join(home, default) if home.startswith("/") else ""


def data_folder() -> str:
    if folder := _home("XDG_DATA_HOME", ".local/share"):
        return os.path.join(folder, "ccwrap")
    raise UserError("neither HOME nor XDG_DATA_HOME names a folder")


def _own_file() -> str:
    folder = _home("XDG_CONFIG_HOME", ".config")
    return folder and os.path.join(folder, "ccwrap", FILE_NAME)


def add_own(key: str, value: str) -> str:
    """Put a setting that it lacks at the top of the user's own file. Returns that file's path."""
    import json

    if not _own_file():
        raise UserError(f"neither HOME nor XDG_CONFIG_HOME names a folder; set CCWRAP_{key.upper()}={value} yourself")
    path = os.path.realpath(_own_file())
    os.makedirs(os.path.dirname(path), exist_ok=True)
    before = files.user_text(files.read(path)) if os.path.exists(path) else ""
    files.publish(path, os.fsencode(f"{key} = {json.dumps(value, ensure_ascii=False)}\n{before}"))
    return _own_file()


def _value(text: str) -> str:
    """A string in either kind of quotes, a list of strings, or bare words, up to a comment."""
    quote = text[:1]
    if quote == "[":
        import tomllib

        return ", ".join(map(str, tomllib.loads(f"value = {text}")["value"])) or ","
    if quote not in ("'", '"'):
        return text.partition("#")[0].strip()
    value, closed, rest = text[1:].partition(quote)
    if not closed or rest.strip()[:1] not in ("", "#") or (quote == '"' and "\\" in value):
        import tomllib

        return str(tomllib.loads(f"value = {text}")["value"])
    return value


def _ends_list(text: str) -> bool:
    return text.rpartition("\n")[2].partition("#")[0].rstrip().endswith("]")


def _check_tables(path: str, lines: list[str], first: int) -> dict[str, object]:
    import tomllib

    try:
        tables = tomllib.loads("\n" * first + "\n".join(lines[first:]))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path}: {error}") from None
    for name, table in tables.items():
        if name != "tune" or not isinstance(table, dict):
            raise UserError(f"{path}: {unknown('table', name, ['tune'])}; settings go above every table")
        for key in table:
            if key in DEFAULTS and key not in TUNE_KEYS:
                raise UserError(f"{path}: {key} is not a key of [tune]; move it above that table")
            if key not in TUNE_KEYS:
                raise UserError(f"{path}: in [tune], {unknown('key', key, TUNE_KEYS)}")
    return dict(tables.get("tune", {}))


def tune_table(path: str) -> dict[str, object]:
    """The file's [tune] table, with its keys checked but not its values."""
    lines = files.user_text(files.read(path)).split("\n")
    first = next((index for index, line in enumerate(lines) if line.strip().startswith("[")), len(lines))
    return _check_tables(path, lines, first)


def _read(path: str, trusted: bool) -> dict[str, tuple[str, str]]:
    """Each key's text and origin. Settings are read by hand, since TOML rejects `5G` and `on`."""
    try:
        lines = files.user_text(files.read(path)).split("\n")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    found: dict[str, tuple[str, str]] = {}
    numbered = enumerate(map(str.strip, lines))
    for index, line in numbered:
        if line.startswith("["):
            _check_tables(path, lines, index)
            break
        if not line or line.startswith("#"):
            continue
        origin = f"{path}:{index + 1}"
        key, equals, text = line.partition("=")
        key = key.strip().strip("\"'")
        if not equals:
            raise UserError(f"{origin}: expected KEY = VALUE, not {line[:60]!r}")
        if key not in DEFAULTS and key != "version":
            raise UserError(f"{origin}: {unknown('key', key, DEFAULTS)}")
        if key in found:
            raise UserError(f"{origin}: {key} is already set at {found[key][1]}")
        if key in _TRUSTED_ONLY and not trusted:
            raise UserError(f"{origin}: a project's file may not set {key}; use CCWRAP_{key.upper()}")
        while text.lstrip().startswith("[") and not _ends_list(text) and (more := next(numbered, None)):
            text += f"\n{more[1]}"
        try:
            value = _value(text.strip())
        except ValueError:
            value = ""
        if not value:
            raise UserError(f"{origin}: {key} has no readable value: {text.strip()!r}")
        if key in _TRUSTED_ONLY and ("/" in value or key in ("dir", "models", "logfile")):
            value = os.path.join(os.path.dirname(path), os.path.expanduser(value))
        found[key] = value, origin
    version, origin = found.pop("version", (VERSION, ""))
    if version != VERSION:
        raise UserError(f"{origin}: this ccwrap reads version {VERSION}, not {version}; upgrade ccwrap")
    return found


def _number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        return 0
    return number if 0 < number < 1e18 else 0


class Settings:
    """Raises UserError, in one line, for the first bad key or value."""

    def __init__(self, source: str = "") -> None:
        self.given = {key: (text, "default") for key, text in DEFAULTS.items()}  # text and origin
        if os.path.isfile(own := _own_file()):
            self.given |= _read(own, trusted=True)
        project = find_upward(FILE_NAME, source)
        if project and project != own:
            self.given |= _read(project, trusted=False)
        for key in DEFAULTS:
            if text := os.environ.get(variable := f"CCWRAP_{key.upper()}", "").strip():
                self.given[key] = text, variable

        self.enable = self._truth("enable") if self.given["enable"][0] else None
        self.cc, self.cxx, self.opt = (self.given[key][0] for key in ("cc", "cxx", "opt"))
        cache = _home("XDG_CACHE_HOME", ".cache")
        self.dir = self._path("dir") or (cache and os.path.join(cache, "ccwrap"))  # empty: no cache
        self.models = self._path("models") or installation.MODELS
        self.logfile = self._path("logfile")
        self.maxsize = self._size("maxsize")
        self.objective = self._one_of("objective", _OBJECTIVES)
        self.candidates = self._count("candidates", MOST_CANDIDATES)
        self.coarsen = int(self._one_of("coarsen", ("0", "2", "4", "8", "16", "32")))
        self.exclude = self.given["exclude"][0].replace(",", " ").split()
        self.plugin, self.server, self.strict = map(self._truth, ("plugin", "server", "strict"))
        self.ast, self.clones = self._truth("ast"), self._truth("clones")
        self.reassociate = self._truth("reassociate") if self.given["reassociate"][0] else None  # as the lock says
        self.server_idle, self.timeout = self._seconds("server_idle"), self._seconds("timeout")

    def _path(self, key: str) -> str:
        return self.given[key][0] and os.path.abspath(os.path.expanduser(self.given[key][0]))

    def _one_of(self, key: str, allowed: tuple[str, ...]) -> str:
        text, origin = self.given[key]
        if text.lower() not in allowed:
            raise UserError(f"{origin}: {key}: {unknown('value', text, allowed)}")
        return text.lower()

    def _truth(self, key: str) -> bool:
        return _TRUTH[self._one_of(key, tuple(_TRUTH))]

    def _count(self, key: str, most: int) -> int:
        text, origin = self.given[key]
        if text not in map(str, range(most + 1)):
            raise UserError(f"{origin}: {key}: {text!r} is not a whole number from 0 to {most}")
        return int(text)

    def _seconds(self, key: str) -> float:
        text, origin = self.given[key]
        if seconds := _number(text.removesuffix("s")):
            return min(seconds, 1e6)
        raise UserError(f"{origin}: {key}: {text!r} is not a number of seconds above 0, such as 30")

    def _size(self, key: str) -> int:
        text, origin = self.given[key]
        digits = text.lower().rstrip("kmgtib ")
        unit = text[len(digits) :].strip().lower().removesuffix("b")
        units = {"": 1} | {name: 1000**power for power, name in enumerate("kmgt", 1)}
        units |= {name + "i": 1024**power for power, name in enumerate("kmgt", 1)}
        size = int(_number(digits) * units.get(unit, 0))
        if size < (1 if unit else 4096):  # a bare 5 is far more likely to mean 5G than five bytes
            raise UserError(f"{origin}: {key}: {text!r} is not a size, such as 5G or 500 MiB")
        return size
