"""Layers that the attention methods share. They take (videos, steps, width) and a mask."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from vsbench.training import Linear

FAR_BELOW = 1e30  # not infinity, so that a row of padding alone has no NaN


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


def masked_softmax(logits: Tensor, mask: Tensor, bias: Tensor | float = 0) -> Tensor:
    """Over the last axis, which is that of the mask's steps. Padding gets a weight of 0."""
    padding = ~mask.view(len(mask), *[1] * (logits.dim() - 2), -1)
    return (logits + (bias - FAR_BELOW * padding)).softmax(dim=-1)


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

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """Without a mask, `x` is one video of (steps, width)."""
        if mask is None:
            return self.forward(x[None], x.new_ones(1, len(x), dtype=torch.bool))[0]
        hidden = self.head(x + self.attention(x, mask))
        return torch.sigmoid(hidden @ self.output.weight[0] + self.output.bias)
