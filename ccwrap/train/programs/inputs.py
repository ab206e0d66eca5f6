"""Seeded files for the workloads: pictures, video, sound, text and tables."""

from __future__ import annotations

import wave
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray


def _scene(draw: Generator, height: int, width: int) -> NDArray[np.uint8]:
    """Noise that falls with the frequency, as a photograph's does, under boxes with sharp edges."""
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width)) + 0.004
    planes = np.fft.irfft2(np.fft.rfft2(draw.normal(size=(4, height, width))) / frequency**1.3)
    picture = 128 + 45 * (planes[0] + 0.4 * planes[1:]) / planes.std()
    for top, left, size in draw.integers([0, 0, 6], [height, width, 70], (90, 3)):
        picture[:, top : top + size, left : left + size] += draw.normal(0, 40) + draw.normal(0, 12, (3, 1, 1))
    return np.asarray(picture.clip(0, 255), np.uint8)


def _pictures(draw: Generator, folder: Path) -> None:
    scene = _scene(draw, 768, 1024)
    (folder / "photo.rgb").write_bytes(pixels := scene.transpose(1, 2, 0).tobytes())
    (folder / "photo.ppm").write_bytes(b"P6\n1024 768\n255\n" + pixels)
    views = (scene[:, 2 * n : 2 * n + 288, 3 * n : 3 * n + 352] for n in range(24))
    noisy = ((view + draw.normal(0, 1.5, view.shape)).clip(0, 255).astype(np.uint8) for view in views)
    frames = (view[1].tobytes() + (view[::2, ::2, ::2] // 4 + 96).tobytes() for view in noisy)
    (folder / "clip.yuv").write_bytes(b"".join(frames))


def _sound(draw: Generator, path: Path, rate: int, channels: int, seconds: int) -> None:
    """Notes or syllables: harmonics that glide and fade, over some noise."""
    time, notes = np.arange(rate // 4) / rate, []
    for pitch in draw.uniform(90, 330, 4 * seconds):
        phase = 2 * np.pi * pitch * (time + draw.normal(0, 0.2) * time**2)
        harmonics = np.sin(np.outer(phase, np.arange(1, 12))) @ (draw.random((11, channels)) ** 3)
        notes.append((harmonics + draw.normal(0, 0.04, harmonics.shape)) * np.sin(4 * np.pi * time)[:, None])
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes((3000 * np.concatenate(notes)).astype("<i2").tobytes())


def _text(draw: Generator, folder: Path) -> None:
    words = ["".join(draw.choice(list("eeettaaooiinnsshrdlcumwfgypb"), n)) for n in draw.integers(2, 10, 6000)]
    phrases = [" ".join(words[n % 6000] for n in draw.zipf(1.15, 3)) for _ in range(30000)]
    lines = [" ".join(phrases[n % 30000] for n in draw.zipf(1.05, 4)) + "\n" for _ in range(24000)]
    (folder / "text.txt").write_text("".join(lines))
    (folder / "short.txt").write_text("".join(lines[:2500]))


def _tables(draw: Generator, folder: Path) -> None:
    points = draw.random((24000, 3))
    rows = [" ".join(f"{value:.6f}" for value in point) for point in points]
    (folder / "points.txt").write_text("\n".join(["3 24000", *rows, ""]))
    (folder / "particles.txt").write_text("".join(f"{n} {row}\n" for n, row in enumerate(rows)))
    truth, samples = draw.normal(size=900), []
    for _ in range(3000):
        columns, values = np.sort(draw.choice(900, 40, replace=False)), draw.normal(size=40)
        cells = " ".join(f"{column + 1}:{value:.2f}" for column, value in zip(columns, values, strict=True))
        samples.append(f"{int(truth[columns] @ values + draw.normal(0, 4) > 0)} {cells}\n")
    (folder / "samples.txt").write_text("".join(samples))
    acids = np.array(list("ACDEFGHIKLMNPQRSTVWY"))
    ancestor = draw.choice(acids, 300)
    for name, count in ("few", 10), ("many", 40):
        kin = (np.where(draw.random(300) < 0.3, draw.choice(acids, 300), ancestor) for _ in range(count))
        texts = ("".join(each[draw.random(300) > 0.04]) for each in kin)
        (folder / f"{name}.fasta").write_text("".join(f">p{n}\n{text}\n" for n, text in enumerate(texts)))


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    draw = np.random.default_rng(7)
    _pictures(draw, folder)
    _sound(draw, folder / "music.wav", 44100, 2, 20)
    _sound(draw, folder / "narrow.wav", 8000, 1, 40)
    _sound(draw, folder / "wide.wav", 16000, 1, 24)
    _text(draw, folder)
    _tables(draw, folder)
