"""Published networks with their own weights, as ONNX files in build/networks, each with an input.

They come from the Hugging Face hub. Those that are not published as ONNX are exported once.
"""

from __future__ import annotations

import io
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from ccwrap.core import files
from ccwrap.split.tensors import Tensors

FOLDER = Path(__file__).resolve().parents[2] / "build" / "networks"
_PHONEMES = "ðə bˈoːɹd ɹˈʌnz ðə fˈɜːst lˈeɪɚz."  # "The board runs the first layers."
Example = tuple[Path, Tensors]


def _export(name: str, kind: str, output: str, pixels: Tensors, path: Path) -> None:
    import torch
    import transformers

    model = getattr(transformers, kind).from_pretrained(name).eval()
    forward, buffer = model.forward, io.BytesIO()
    model.forward = lambda given: forward(given)[output]
    given = tuple(map(torch.from_numpy, pixels.values()))
    torch.onnx.export(model, given, buffer, input_names=[*pixels], output_names=[output], dynamo=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    files.publish(str(path), buffer.getvalue())


def _for_images(name: str, kind: str, output: str) -> Example:
    pixels: Tensors = {"pixels": np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)}
    if not (path := FOLDER / f"{name.partition('/')[2]}.onnx").exists():
        _export(name, kind, output, pixels, path)
    return path, pixels


def _minilm() -> Example:
    """A passage of 128 tokens."""
    tokens = np.random.default_rng(0).integers(1000, 30000, (1, 128))
    feeds = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")), feeds


def _piper() -> Example:
    """One sentence. The noise is turned off, so that outputs can be compared."""
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    path, settings = (Path(hf_hub_download("rhasspy/piper-voices", voice + ending)) for ending in ("", ".json"))
    numbers = json.loads(settings.read_bytes())["phoneme_id_map"]
    spoken = np.array([[number for sign in "_".join(f"^{_PHONEMES}$") for number in numbers[sign]]])
    return path, {"input": spoken, "input_lengths": np.array([spoken.size]), "scales": np.array([0, 1, 0], np.float32)}


NETWORKS: dict[str, Callable[[], Example]] = {
    "ResNet-50": lambda: _for_images("microsoft/resnet-50", "AutoModelForImageClassification", "logits"),
    "DINOv2-S": lambda: _for_images("facebook/dinov2-small", "AutoModel", "pooler_output"),
    "MiniLM": _minilm,
    "Piper": _piper,
}
