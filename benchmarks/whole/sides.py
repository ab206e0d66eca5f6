"""A build set up to run in a folder of its own, in one layout after another."""

from __future__ import annotations

import shlex
import shutil
from pathlib import Path

from benchmarks.whole import inputs
from benchmarks.whole.builds import Build
from benchmarks.whole.relinking import Link
from ccwrap.core import files

_SCRIPT = "#!/bin/sh -e\nBIN={programs} IN={inputs}\ncd {outputs}\n{run}\n"


class Side:
    def __init__(self, build: Build, folder: Path) -> None:
        self.build, self.folder, self.script = build, folder, folder / "run"
        self._outputs = folder / "out"
        programs, package = folder / "bin", build.recipe.package
        programs.mkdir(parents=True)
        home = Path(shutil.copytree(build.tree / package, programs / Path(package).name)) if package else programs
        self._links = {home / each.name: Link.of(build, each, folder / "link" / each.name) for each in build.products}
        paths = {"programs": programs, "inputs": inputs.prepared(build), "outputs": self._outputs}
        quoted = {name: shlex.quote(str(path)) for name, path in paths.items()}
        self.script.write_text(_SCRIPT.format(run=build.recipe.run, **quoted))
        self.script.chmod(0o755)
        self._outputs.mkdir()

    def lay_out(self, layout: int) -> None:
        for product, link in self._links.items():
            link.redo(layout, product)

    def take_outputs(self) -> dict[str, str]:
        """A hash of each file that the last run left. They are removed, for the next."""
        digests = {}
        for path in self._outputs.iterdir():
            digests[path.name] = files.digest(path.read_bytes())
            path.unlink()
        return digests
