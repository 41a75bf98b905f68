"""CA-SUM (Apostolidis et al., ICMR 2022)."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn

import vsbench
from vsbench.training import UnitFeatures, descend, matmul
from vsbench_attention.base import AdamOptions, Attending
from vsbench_attention.blocks import dense

FIRST_KEPT_EPOCH = 20
TINY = 1e-12


class ConcentratedAttention(nn.Module):
    def __init__(self, width: int, block: int) -> None:
        super().__init__()
        self.block = block
        self.qkv, self.output = dense(width, width, stacked=3), dense(width + 2, width)

    def forward(self, videos: Tensor, mask: Tensor) -> Tensor:
        [x] = videos  # it trains on one at a time
        query, key, value = self.qkv(x).chunk(3, dim=1)
        weights = matmul(query, key.T).softmax(dim=1)
        blocks = [slice(start, start + self.block) for start in range(0, len(x), self.block)]
        with torch.no_grad():
            # Dividing by log T would cancel when the entropies are scaled to sum to 1.
            entropy = -(weights * (weights + TINY).log()).sum(dim=1)
            uniqueness = entropy / entropy.sum().clamp(min=TINY)
            outside = (1 - matmul(x, x.T)).clamp_(min=0)
            inside = torch.zeros_like(outside)
            for block in blocks:
                outside[block, block], inside[block, block] = 0, 1
            outside /= outside.sum(dim=1, keepdim=True).clamp(min=TINY)  # one block: diversity is 0
        diversity = (weights * outside).sum(dim=1)
        mixed = matmul((weights + diversity) * inside, value)
        traits = torch.stack([uniqueness, diversity.detach()], dim=1)
        output: Tensor = self.output(torch.cat([mixed, traits], dim=1))
        return output[None]


class CaSum(Attending, vsbench.Method):
    """Attention within blocks of steps."""

    name = "casum"
    reference = vsbench.Paper(
        "Evlampios Apostolidis and Georgios Balaouras and Vasileios Mezaris and Ioannis Patras",
        "Summarizing Videos using Concentrated Attention and Considering the Uniqueness and "
        "Diversity of the Video Frames",
        "ICMR",
        2022,
    )
    checkpoint = "training"

    class Options(AdamOptions):
        lr: float = Field(5e-4, gt=0)
        """Adam's learning rate."""
        epochs: int = Field(400, ge=0)
        """Passes over the training videos, each of which makes one summed update."""
        sigma: float = Field(0.6, gt=0, lt=1)
        """The mean score that the loss asks for."""
        block: int = Field(60, ge=1)
        """Steps in a block."""

    def attention(self, width: int) -> nn.Module:
        return ConcentratedAttention(width, self.options.block)

    def fit(self, videos: Sequence[vsbench.Video], ctx: vsbench.Context) -> None:
        features, optimizer = UnitFeatures(videos, ctx), self.adam()
        best: dict[str, Any] = {"loss": math.inf}
        for epoch in ctx.epochs(self.options.epochs, net=self.net, optimizer=optimizer, best=best):
            total = torch.zeros((), device=ctx.device)
            for _, x in features.shuffled():
                loss = (self.net(x).mean() - self.options.sigma).abs()
                loss.backward()
                total += loss.detach()
                ctx.log(length=loss)
            if epoch >= FIRST_KEPT_EPOCH and total.item() < best["loss"]:
                best.update(loss=total.item(), weights=copy.deepcopy(self.net.state_dict()))
            descend(optimizer, max_norm=5)
        if "weights" in best:
            self.net.load_state_dict(best["weights"])
