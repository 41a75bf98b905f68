"""PGL-SUM (Apostolidis et al., ISM 2021)."""

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import normalize

import vsbench
from vsbench.training import matmul
from vsbench_attention.base import Regressor, RegressorOptions
from vsbench_attention.blocks import HalfDropout, dense, masked_softmax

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

    def forward(self, x: Tensor, mask: Tensor, positions: Tensor) -> Tensor:
        videos, steps = mask.shape
        parts = self.qkv(x).view(videos, steps, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        query, key, value = (part.flatten(0, 1) for part in parts.unbind())
        logits = matmul(query, key.mT).view(videos, -1, steps, steps)
        weights = self.dropout(masked_softmax(logits, mask, positions[:steps, :steps]))
        mixed = matmul(weights.flatten(0, 1), value).view(videos, self.heads, steps, -1)
        output: Tensor = self.output(mixed.transpose(1, 2).flatten(2))
        return output


class GlobalAndLocal(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.whole = MultiHeadAttention(width, 8, width)
        self.parts = nn.ModuleList(
            MultiHeadAttention(width, 4, width // SEGMENTS) for _ in range(SEGMENTS)
        )

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        positions = position_table(x.shape[1], x.shape[2], x.device)
        lengths, local = mask.sum(dim=1, keepdim=True), torch.zeros_like(x)
        quarter = -(-lengths // SEGMENTS)  # of each video's own steps, not of its padding
        for number, attend in enumerate(self.parts):
            counts = torch.minimum(quarter, lengths - number * quarter)
            if (longest := int(counts.max())) > 0:  # a very short video has fewer parts
                within = torch.arange(longest, device=x.device)
                videos, own = torch.arange(len(x), device=x.device)[:, None], within < counts
                steps = torch.where(own, number * quarter + within, 0)
                attended = attend(x[videos, steps], own, positions)
                local[videos.expand_as(own)[own], steps[own]] = attended[own]
        return normalize(self.whole(x, mask, positions), dim=2) + normalize(local, dim=2)


class PglSum(Regressor):
    """Global and local attention."""

    name = "pglsum"
    reference = vsbench.Paper(
        "Evlampios Apostolidis and Georgios Balaouras and Vasileios Mezaris and Ioannis Patras",
        "Combining Global and Local Attention with Positional Encoding for Video Summarization",
        "IEEE ISM",
        2021,
    )
    max_norm = 5

    class Options(RegressorOptions):
        epochs: int = Field(200, ge=0)
        """Passes over the training videos."""
        batch_size: int | None = Field(None, ge=1)
        """Videos per update. By default, all of them."""

    def attention(self, width: int) -> nn.Module:
        return GlobalAndLocal(width)
