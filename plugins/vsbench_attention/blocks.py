"""Layers that the attention methods share. A sequence is a (steps, width) tensor."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from vsbench.training import Linear


class HalfDropout(nn.Module):
    """`nn.Dropout(0.5)` from one random bit per value, which is several times faster on a CPU."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not x.is_cpu:
            return nn.functional.dropout(x, 0.5, self.training)
        words = torch.empty(-(-x.numel() // 64), dtype=torch.int64).random_(-(2**63), None)
        bits = np.unpackbits(words.numpy().view(np.uint8), count=x.numel())
        return x * torch.from_numpy(bits + bits).view(x.shape).to(x.dtype)


def dense(inputs: int, outputs: int, bias: bool = False, stacked: int = 1) -> Linear:
    """`stacked` maps as one layer, each with Xavier weights of gain sqrt 2."""
    layer = Linear(inputs, stacked * outputs, bias)
    for weights in layer.weight.chunk(stacked):
        nn.init.xavier_uniform_(weights, math.sqrt(2))
    if bias:
        nn.init.constant_(layer.bias, 0.1)
    return layer


class Scorer(nn.Module):
    """An attention layer, then VASNet's head."""

    def __init__(self, attention: nn.Module, width: int) -> None:
        super().__init__()
        self.attention = attention
        self.head = nn.Sequential(
            HalfDropout(),
            nn.LayerNorm(width, eps=1e-6),
            dense(width, width, bias=True),
            nn.ReLU(inplace=True),
            HalfDropout(),
            nn.LayerNorm(width, eps=1e-6),
        )
        self.output = dense(width, 1, bias=True)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.head(x + self.attention(x))
        return torch.sigmoid(hidden @ self.output.weight[0] + self.output.bias)
