"""Check the settings, packages, toolchain, plugin, models, cache, lock file, profile and OpenCL, with fixes.

example: ccwrap doctor --fix
"""

from __future__ import annotations

import argparse
import glob
import os
import platform
from collections.abc import Callable
from functools import cached_property

from ccwrap import __version__
from ccwrap.core import config, extras, files, lock, processes, profile, remedies, targets
from ccwrap.core.config import Settings
from ccwrap.core.errors import Detour, UserError
from ccwrap.core.plugin import Plugin
from ccwrap.core.toolchain import SUPPORTED, Toolchain, how_to_install
from ccwrap.driver import bypass, client, launcher
from ccwrap.driver.command import Command
from ccwrap.driver.invocation import Invocation
from ccwrap.driver.options import first_to_heed
from ccwrap.driver.planner import Planner
from ccwrap.predict import request


class Loss(Exception):
    """ccwrap works, but less well."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fix", action="store_true", help="build the pass plugin and the native launcher")


class Checks:
    """Each check returns what it found, or raises."""

    def __init__(self, fix: bool, prefix: str) -> None:
        self.fix, self.prefix = fix, prefix
        self.settings = Settings()
        self.planner = Planner(self.settings.dir, self.settings.models)

    @cached_property
    def toolchain(self) -> Toolchain:
        return Invocation("ccwrap", []).find(self.settings)

    def _remedy(self, part: str) -> str:
        return remedies.install(part, major=self.toolchain.major, clang=self.toolchain.clang)

    def python(self) -> str:
        extras.require("ccwrap", "", "filelock", "llvmlite", "numpy", "onnxruntime", "tomlkit", "tqdm")
        return f"{platform.python_version()}, with ccwrap {__version__}"

    def settings_(self) -> str:
        if self.settings.enable is False:
            raise Loss(f"ccwrap is turned off by {self.settings.given['enable'][1]}")
        if variable := bypass.steering_variable():
            raise Loss(f"nothing is planned while {variable} is set")
        if (log := self.settings.logfile) and not os.access(
            log if os.path.exists(log) else os.path.dirname(log), os.W_OK
        ):
            raise Loss(f"{log} cannot be written; make its folder, or change {self.settings.given['logfile'][1]}")
        return config.find_upward(config.FILE_NAME) or f"no {config.FILE_NAME}"

    def cxx(self) -> str:
        try:
            return Invocation("ccwrap++", []).find(self.settings).clang
        except UserError as error:
            raise error if self.settings.cxx else Loss(str(error)) from None

    def clang(self) -> str:
        found = self.toolchain
        if found.major < SUPPORTED[0]:
            raise UserError(f"{found.clang} is version {found.version}, so nothing is planned; {how_to_install()}")
        if word := first_to_heed(found.configured):
            raise Loss(
                f"nothing is planned while a configuration file of {found.clang} has {word}; move that to the command"
            )
        return f"{found.clang}, version {found.version}"

    def opt(self) -> str:
        found = self.toolchain
        if not found.opt and self.settings.opt:
            origin = self.settings.given["opt"][1]
            raise UserError(f"{self.settings.opt} is no opt of version {found.major}; correct or remove {origin}")
        if not found.opt:
            raise UserError(f"none of version {found.major}; {self._remedy('opt')}, or set CCWRAP_OPT")
        if not found.has_polly:
            raise Loss(f"{found.opt} has no Polly, so nothing is tiled; use an LLVM that is built with it")
        return f"{found.opt}, with Polly"

    def _loads(self, plugin: str) -> bool:
        return not processes.run([self.toolchain.opt, f"-load-pass-plugin={plugin}", "-disable-output"], 60).returncode

    def plugin(self) -> str:
        plugin = Plugin(self.toolchain)
        lost = "without it nothing is planned, and every compile is clang's own"
        if not self.settings.plugin:
            raise Loss(f"{lost}; it is turned off by {self.settings.given['plugin'][1]}")
        if self.fix and plugin.has_headers:
            if log := plugin.failure_log:
                os.unlink(log)
            if plugin.built and not self._loads(plugin.built):
                os.unlink(plugin.built)
            plugin.path()
        if plugin.built and not self._loads(plugin.built):
            raise UserError(f"opt cannot load {plugin.built}; run `ccwrap doctor --fix` to build it again")
        if plugin.built and (failure := bypass.distrust(self.toolchain, self.settings)):
            raise Loss(f"nothing is planned, since clang {self.toolchain.major} fails the self-test: {failure}")
        if plugin.available:
            return plugin.built or "will be built on first use, or now by `ccwrap doctor --fix`"
        if not plugin.has_headers:
            raise Loss(f"{lost}; install LLVM's headers ({self._remedy('headers')})")
        if plugin.failure_log and self.toolchain.major > SUPPORTED[-1]:
            raise Loss(f"{lost}; it does not build with clang {self.toolchain.major}, so {how_to_install()}")
        cause = f"see {plugin.failure_log}" if plugin.failure_log else "set XDG_DATA_HOME to a writable folder"
        raise Loss(f"{lost}; {cause}, then run `ccwrap doctor --fix`")

    def launcher(self) -> str:
        lost = "every link and query starts Python"
        try:
            if self.fix and not launcher.is_installed(self.prefix):
                launcher.install(self.prefix, self.toolchain.clang)
            if launcher.is_installed(self.prefix):
                return "native"
        except (UserError, OSError) as error:
            raise Loss(f"{lost}, since the native one is missing: {error}") from None
        raise Loss(f"{lost} until `ccwrap doctor --fix` builds the native one")

    def lld(self) -> str:
        from ccwrap.driver import linking

        found = self.toolchain
        linker = linking.linker_of(found, Command(["-flto", "-fuse-ld=lld", "-xc", os.devnull]))
        if not linking.loads_plugin(found, linker):
            remedy = self._remedy("lld")
            return f"none of version {found.major}, which only builds with -flto need ({remedy})"
        return f"{linker}; a build with -flto is planned if it links with -fuse-ld=lld"

    def libclang(self) -> str:
        from ccwrap.program.syntax import library

        try:
            library.load(self.toolchain.clang, self.toolchain.major)
        except Detour:
            fix = self._remedy("libclang")
            raise Loss(f"none is found, which OpenCL, the setting `ast` and training need ({fix})") from None
        return f"version {self.toolchain.major}"

    def opencl(self) -> str:
        from ccwrap.opencl import devices, layer, models

        if not glob.glob(f"{os.environ.get('OCL_ICD_VENDORS') or '/etc/OpenCL/vendors'}*/*.icd"):
            return "no driver is installed, and only `ccwrap opencl` needs one (for the CPU, Debian: pocl-opencl-icd)"
        try:
            layer.library(self.toolchain)
            found, model = devices.handles("device mapping"), models.Model(models.COARSENING, self.settings.models)
        except UserError as error:
            raise Loss(str(error)) from None
        if new := [
            name for name, each in found.items() if not model.was_measured_on(devices.named(name, devices.is_gpu(each)))
        ]:
            raise Loss(f"no coarsening is predicted for {new[0]} until `ccwrap calibrate --opencl` is run")
        return "; ".join(found)

    def model(self) -> str:
        from ccwrap.opencl import models

        card = self.planner.models.loops(self.settings.ast).card
        _ = self.planner.models.sequences, self.planner.models.wide, self.planner.scheduler.model
        for name in models.COARSENING, models.MAPPING:
            _ = models.Model(name, self.settings.models).session
        if (target := self.toolchain.architecture) not in card.architectures:
            plans = "few" if targets.of(target).borrows_jams else "no"
            raise Loss(f"it has no measurements for {target}, and makes {plans} speed plans until `ccwrap calibrate`")
        return f"{self.settings.models}, measured on {' and '.join(card.cpus) or 'x86-64'}"

    def cache(self) -> str:
        try:
            os.makedirs(self.settings.dir, exist_ok=True)
            files.publish(os.path.join(self.settings.dir, "checked"), b"")
        except OSError as error:
            raise Loss(f"{error}; builds are slower until CCWRAP_DIR names a writable folder") from None
        return f"{self.settings.dir}, up to {self.settings.maxsize / 2**30:.3g} GiB"

    def server(self) -> str:
        if not (self.settings.server and self.settings.dir):
            return "off; each compile loads the model itself"
        try:
            if connection := client.connect(request.socket_path(self.settings.dir, self.planner.identity)):
                connection.close()
        except OSError as error:
            raise Loss(
                f"{error}; each compile loads the model itself until CCWRAP_DIR names a folder of yours"
            ) from None
        return "running" if connection else "starts on demand"

    def lock(self) -> str:
        path = config.find_upward(config.LOCK_NAME)
        locked = path and lock.read(path)
        return f"{path}, entries: {len(locked.entries) + len(locked.files)}" if locked else "none"

    def profile(self) -> str:
        if not (path := config.find_upward(config.PROFILE_NAME)):
            return "none"
        if not self.settings.profile:
            raise Loss(f"{path} is ignored: it is turned off by {self.settings.given['profile'][1]}")
        if why := (found := profile.read(path)).unfit_for(self.toolchain.version):
            raise Loss(f"{path} is ignored: {why}; run `ccwrap tune` again")
        return f"{path}, functions: {len(found.functions)}; `ccwrap tune --check` says how much of it matches"


def run(options: argparse.Namespace) -> int:
    checks = Checks(options.fix, options.prefix)
    failed = False
    groups: list[list[Callable[[], str]]] = [
        [checks.settings_],
        [checks.python, checks.clang, checks.cxx, checks.opt, checks.plugin, checks.launcher, checks.lld,
         checks.libclang],
        [checks.model, checks.opencl], [checks.cache, checks.server], [checks.lock], [checks.profile],
    ]  # fmt: skip
    for group in groups:
        for check in group:
            try:
                verdict, text = "ok", check()
            except Loss as loss:
                verdict, text = "warning", str(loss)
            except (UserError, Detour, OSError, ImportError) as error:
                verdict, text, failed = "error", str(error), True
            print(f"{verdict:8} {check.__name__.rstrip('_'):8} {text}", flush=True)
            if verdict == "error":
                break  # the rest of the group depends on it
    return int(failed)
