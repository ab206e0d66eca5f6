"""Settings: the environment, then the project's ccwrap.toml, then the user's, then defaults."""

from __future__ import annotations

import os

from ccwrap.core import files, installation, memo
from ccwrap.core.errors import UserError
from ccwrap.core.spelling import unknown

FILE_NAME = "ccwrap.toml"
LOCK_NAME = "ccwrap.lock"
PROFILE_NAME = "ccwrap.profile"
_READER = os.path.join(os.path.dirname(__file__), "config_file.py")
_TRUTH = dict.fromkeys(("1", "true", "on", "yes"), True) | dict.fromkeys(("0", "false", "off", "no"), False)
_OBJECTIVES = ("auto", "speed", "size", "energy")
MOST_CANDIDATES = 8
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
    "profile": "true",
    "reassociate": "",
    "server": "true",
    "server_idle": "120",
    "strict": "false",
    "timeout": "30",
}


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


def own_file() -> str:
    folder = _home("XDG_CONFIG_HOME", ".config")
    return folder and os.path.join(folder, "ccwrap", FILE_NAME)


def add_own(key: str, value: str) -> str:
    """Put a setting that it lacks at the top of the user's own file. Returns that file's path."""
    import tomlkit

    if not own_file():
        raise UserError(f"neither HOME nor XDG_CONFIG_HOME names a folder; set CCWRAP_{key.upper()}={value} yourself")
    path = os.path.realpath(own_file())
    os.makedirs(os.path.dirname(path), exist_ok=True)
    before = files.user_text(files.read(path)) if os.path.exists(path) else ""
    files.publish(path, os.fsencode(tomlkit.dumps({key: value}) + before))
    return own_file()


def usual_cache() -> str:
    """The cache as far as the environment decides it, which is known before any file is read."""
    given, home = os.environ.get("CCWRAP_DIR", ""), _home("XDG_CACHE_HOME", ".cache")
    return given if given.startswith("/") else "" if given else home and os.path.join(home, "ccwrap")


def _read(path: str, trusted: bool) -> dict[str, tuple[str, str]]:
    """Each key's text and origin. They are remembered, since tomllib takes longer to import than a hit takes."""

    def parse() -> str:
        from ccwrap.core import config_file

        return "\0".join(word for row in config_file.settings(path, DEFAULTS, trusted) for word in row)

    stamp = f"{files.digest_of(path)} {trusted} {os.environ.get('HOME')} {files.signature(_READER)}"
    words = iter(memo.recall(usual_cache(), path, stamp, parse).split("\0"))
    return {key: (text, origin) for key, text, origin in zip(words, words, words, strict=False)}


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
        if os.path.isfile(own := own_file()):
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
        self.ast, self.clones, self.profile = map(self._truth, ("ast", "clones", "profile"))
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
