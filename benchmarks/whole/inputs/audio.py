"""Music-like stereo sound: chords, a bass, a melody and drums in a room."""

from __future__ import annotations

import io
import wave

import numpy as np
from numpy.typing import NDArray

RATE = 44100
_BEAT = RATE * 60 // 112
_SCALE = (0, 2, 3, 5, 7, 8, 10)
_ECHOES = ((1103, 0.25), (2617, 0.18), (4999, 0.12), (8803, 0.07))  # each one's delay and gain

Sound = NDArray[np.float64]


def _note(draw: np.random.Generator, degree: int, length: int, decay: float) -> Sound:
    """Harmonics with a little vibrato, of which the higher die away sooner."""
    pitch = 55 * 2 ** (degree // 7 + _SCALE[degree % 7] / 12)
    time = np.arange(length) / RATE
    phase = 2 * np.pi * pitch * time + 0.002 * pitch * np.sin(2 * np.pi * 5.5 * time)
    sound = np.zeros(length)
    for harmonic in range(1, min(12, int(16000 / pitch))):
        sound += draw.uniform(0.4, 1) / harmonic * np.exp(-decay * harmonic**0.5 * time) * np.sin(harmonic * phase)
    sound *= np.minimum(1, np.minimum(time / 0.005, time[::-1] / 0.02))
    return sound


def _drum(draw: np.random.Generator, step: int) -> Sound:
    """A kick, a hi-hat, a snare and a hi-hat in turn."""
    time = np.arange(_BEAT // 2) / RATE
    noise = draw.normal(size=len(time))
    if step % 2:
        return 0.15 * np.diff(noise, prepend=0) * np.exp(-60 * time)
    if step % 4:
        return (0.4 * noise + 0.5 * np.sin(2 * np.pi * 190 * time)) * np.exp(-25 * time)
    return np.asarray(1.5 * np.sin(2 * np.pi * (50 * time - 3 * np.exp(-30 * time))) * np.exp(-14 * time))


def samples(seconds: int) -> bytes:
    """Interleaved, of 16 bits."""
    draw, length = np.random.default_rng(1), seconds * RATE
    mix = draw.normal(scale=0.002, size=(length + 4 * _BEAT, 2))

    def play(start: int, sound: Sound, right: float) -> None:
        mix[start : start + len(sound)] += np.outer(sound, np.sqrt([1 - right, right]))

    melody = 24
    for bar in range(0, length, 4 * _BEAT):
        root = int(draw.choice([0, 2, 3, 4, 5]))
        for above, right in (14, 0.2), (16, 0.4), (18, 0.8):
            play(bar, 0.25 * _note(draw, root + above, 4 * _BEAT, 0.6), right)
        for step in range(8):
            start = bar + step * _BEAT // 2
            play(start, _drum(draw, step), 0.65 if step % 2 else 0.5)
            if step % 2 == 0:
                play(start, 0.6 * _note(draw, root, _BEAT, 2), 0.5)
            if draw.random() < 0.75:
                melody = min(32, max(18, melody + int(draw.integers(-2, 3))))
                play(start, 0.45 * _note(draw, melody, _BEAT // 2, 3), 0.55)
    dry = mix.copy()
    for delay, gain in _ECHOES:
        mix[delay:] += gain * dry[:-delay, ::-1]
    return bytes((mix[:length] * (30000 / np.abs(mix).max())).astype("<i2").tobytes())


def wav(seconds: int) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples(seconds))
    return content.getvalue()
