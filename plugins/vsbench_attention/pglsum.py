"""PGL-SUM (Apostolidis et al., ISM 2021)."""

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import normalize

from vsbench.training import matmul
from vsbench_attention.base import AdamOptions, Regressor
from vsbench_attention.blocks import HalfDropout, dense

SEGMENTS = 4


def position_table(steps: int, width: int, device: torch.device) -> Tensor:
    """The first `steps` columns of the sinusoidal table, so that it can be added to the logits."""
    index = torch.arange(steps, device=device)
    angles = index[:, None] * 10000 ** (-index[::2] / width)
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)[:, :steps]


class MultiHeadAttention(nn.Module):
    def __init__(self, width: int, heads: int, total: int) -> None:
        super().__init__()
        self.heads, size = heads, max(1, total // heads)
        self.qkv, self.output = dense(width, size, stacked=3 * heads), dense(heads * size, width)
        self.dropout = HalfDropout()

    def forward(self, x: Tensor, positions: Tensor) -> Tensor:
        query, key, value = self.qkv(x).view(len(x), 3, self.heads, -1).permute(1, 2, 0, 3)
        logits = matmul(query, key.mT) + positions[: len(x), : len(x)]
        mixed = matmul(self.dropout(logits.softmax(dim=2)), value)
        output: Tensor = self.output(mixed.transpose(0, 1).flatten(1))
        return output


class GlobalAndLocal(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.whole = MultiHeadAttention(width, 8, width)
        self.parts = nn.ModuleList(
            MultiHeadAttention(width, 4, width // SEGMENTS) for _ in range(SEGMENTS)
        )

    def forward(self, x: Tensor) -> Tensor:
        positions = position_table(len(x), x.shape[1], x.device)
        quarters = zip(self.parts, x.chunk(SEGMENTS), strict=False)  # a very short video has fewer
        local = torch.cat([attend(quarter, positions) for attend, quarter in quarters])
        return normalize(self.whole(x, positions)) + normalize(local)


class PglSum(Regressor):
    """Global and local attention."""

    name = "pglsum"
    update_per_video = False

    class Options(AdamOptions):
        epochs: int = Field(200, ge=0)
        """Passes over the training videos, each of which makes one summed update."""

    def attention(self, width: int) -> nn.Module:
        return GlobalAndLocal(width)
