"""Skip-gram vectors for a graph's tokens. A node's context is its neighbours."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ccwrap.predict.arrays import Vocabulary, vocabulary
from ccwrap.program.views import View, Views

DIMENSIONS = 100
_MIN_GRAPHS = 8
_NEGATIVES = 5
_STEPS = 120


def common_tokens(graphs: Sequence[View]) -> list[str]:
    counts = Counter(token for graph in graphs for token in set(graph.tokens))
    return sorted(token for token, count in counts.items() if count >= min(_MIN_GRAPHS, len(graphs)))


def tokens_of(seen: Sequence[Views], graphs: Iterable[str]) -> dict[str, list[str]]:
    """For each of these graphs, as a card holds them."""
    return {name: common_tokens([each.graphs[name] for each in seen]) for name in graphs}


def numbered(tokens: Mapping[str, Sequence[str]]) -> dict[str, Vocabulary]:
    return {name: vocabulary(own) for name, own in tokens.items()}


def skip_gram(graphs: Sequence[View], known: Vocabulary) -> Tensor:
    """Unit vectors. The vocabulary is small, so negative sampling's expected loss is taken over all pairs at once."""
    size = len(known) + 1
    counts = np.zeros((size, size), np.float32)
    for graph in graphs:
        numbers = np.array([known.get(token, 0) for token in graph.tokens])
        np.add.at(counts, (numbers[graph.edges[:, 0]], numbers[graph.edges[:, 1]]), 1)
    pairs = torch.from_numpy(counts)
    noise = pairs.sum(0) ** 0.75
    negatives = _NEGATIVES * pairs.sum(1, keepdim=True) * noise / noise.sum()
    centres, contexts = (torch.randn(size, DIMENSIONS).mul(0.01).requires_grad_() for _ in range(2))
    optimiser = torch.optim.Adam([centres, contexts], 0.02)
    for _ in range(_STEPS):
        optimiser.zero_grad()
        scores = centres @ contexts.T
        torch.autograd.backward((pairs * functional.softplus(-scores) + negatives * functional.softplus(scores)).sum())
        optimiser.step()
    return functional.normalize(centres.detach() - centres.detach().mean(0), dim=1)


def embed(encoders: nn.ModuleDict, seen: Sequence[Views], vocabularies: Mapping[str, Vocabulary]) -> None:
    """Give each graph's encoder its tokens' vectors."""
    for name, encoder in encoders.items():
        encoder.vectors.copy_(skip_gram([each.graphs[name] for each in seen], vocabularies[name]))
