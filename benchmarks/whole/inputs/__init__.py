"""The programs' input files, which are generated once from seeds."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks.digests import tree_digest
from benchmarks.whole.builds import Build
from benchmarks.whole.compilers import Column, Compilers
from benchmarks.whole.inputs import audio, pictures, texts
from benchmarks.whole.recipe import STORE
from benchmarks.whole.recipes import RECIPES
from ccwrap.core import files, processes


def _mp3(wav: bytes, clang: str) -> bytes:
    lame = Build(RECIPES["lame"], Column.CONTROL, Compilers(clang))
    lame.ensure()
    return processes.check([str(lame.products[0]), "--quiet", "-b", "192", "-", "-"], 300, wav)


def _makers(clang: str) -> Mapping[str, Callable[[], bytes]]:
    return {
        "excerpt.wav": lambda: audio.wav(seconds=10),
        "movement.raw": lambda: audio.samples(seconds=40),
        "song.mp3": lambda: _mp3(audio.wav(seconds=180), clang),
        "clip.y4m": lambda: pictures.clip(width=352, height=288, frames=16),
        "photograph.rgb": lambda: pictures.photograph(width=1920, height=1080),
        "long.txt": lambda: texts.mixed(size=24_000_000),
        "short.txt": lambda: texts.mixed(size=2_400_000),
        "customers.csv": texts.customers,
        "products.csv": texts.products,
        "orders.csv": texts.orders,
    }


def prepared(build: Build) -> Path:
    """A folder that has this program's inputs."""
    folder = STORE / "inputs" / tree_digest(Path(__file__).parent)[:8]
    folder.mkdir(parents=True, exist_ok=True)
    for name in build.recipe.inputs:
        if not (folder / name).exists():
            files.publish(str(folder / name), _makers(build.compilers.clang)[name]())
    return folder
