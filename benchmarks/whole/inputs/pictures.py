"""Textured objects before a textured background, with a sensor's noise: as a photograph, and in motion."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

_OBJECTS = 6
_YUV = np.array([[0.257, 0.504, 0.098], [-0.148, -0.291, 0.439], [0.439, -0.368, -0.071]])

Image = NDArray[np.float64]  # by colour, row and column


def _texture(draw: np.random.Generator, width: int, height: int) -> Image:
    """Its spectrum falls with frequency, as that of natural scenes does, and its colours mostly vary together."""
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width)) + 2 / width
    white = np.fft.rfft2(draw.normal(size=(4, height, width)))
    fields = np.fft.irfft2(white / frequency ** draw.uniform(1.2, 1.7), (height, width))
    fields /= fields.std()
    return np.asarray(draw.uniform(70, 180, (3, 1, 1)) + 35 * fields[0] + 10 * fields[1:])


def _shifted(image: Image, down: float, right: float) -> Image:
    """By fractions of a pixel, and around the edges."""
    for axis, distance in (1, down), (2, right):
        whole, part = divmod(distance, 1)
        image = (1 - part) * np.roll(image, int(whole), axis) + part * np.roll(image, int(whole) + 1, axis)
    return image


def _frames(width: int, height: int, count: int) -> Iterator[Image]:
    """The camera pans, and each object moves its own way."""
    draw = np.random.default_rng(2)
    background, *skins = (_texture(draw, width, height) for _ in range(1 + _OBJECTS))
    centres = draw.uniform(0.1, 0.9, (_OBJECTS, 2)) * (height, width)
    radii = draw.uniform(0.07, 0.22, (_OBJECTS, 2)) * height
    speeds = draw.uniform(-4, 4, (_OBJECTS, 2))
    rows, columns = np.ogrid[:height, :width]
    for time in range(count):
        frame = _shifted(background, 0.3 * time, -1.4 * time)
        for skin, centre, radius, moved in zip(skins, centres, radii, speeds * time, strict=True):
            y, x = centre + moved
            cover = np.clip(20 * (1 - np.hypot((rows - y) / radius[0], (columns - x) / radius[1])), 0, 1)
            frame += cover * (_shifted(skin, *moved) - frame)
        yield np.clip(frame + draw.normal(scale=2.5, size=frame.shape), 0, 255)


def photograph(width: int, height: int) -> bytes:
    """Planes of red, green and blue bytes."""
    return next(_frames(width, height, 1)).astype(np.uint8).tobytes()


def clip(width: int, height: int, frames: int) -> bytes:
    """In the YUV4MPEG2 format."""
    parts = [f"YUV4MPEG2 W{width} H{height} F25:1 Ip A1:1 C420jpeg\n".encode()]
    for frame in _frames(width, height, frames):
        yuv = np.tensordot(_YUV, frame, 1)
        chroma = 128 + yuv[1:].reshape(2, height // 2, 2, width // 2, 2).mean(axis=(2, 4))
        parts += [b"FRAME\n", (16 + yuv[0]).astype(np.uint8).tobytes(), chroma.astype(np.uint8).tobytes()]
    return b"".join(parts)
