"""VASNet (Fajtl et al., 2018)."""

from typing import cast

from pydantic import Field
from torch import Tensor, nn

import vsbench
from vsbench.training import matmul
from vsbench_attention.base import Regressor, RegressorOptions
from vsbench_attention.blocks import HalfDropout, dense, masked_softmax

LOGIT_SCALE = 0.06
MERGED_FROM = 2
"""With so many steps for each dimension, four maps cost less when multiplied into two first."""


class SelfAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.qkv, self.output = dense(width, width, stacked=3), dense(width, width)
        self.dropout = HalfDropout()

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        many = mask.numel() > MERGED_FROM * x.shape[2]
        if many:
            to_query, to_key, to_value = self.qkv.weight.chunk(3)
            query, key = matmul(x, matmul(to_query.T, to_key)), x
            value = matmul(x, matmul(self.output.weight, to_value).T)
        else:
            query, key, value = self.qkv(x).chunk(3, dim=2)
        weights = masked_softmax(LOGIT_SCALE * matmul(query, key.mT), mask) * mask[..., None]
        mixed = matmul(self.dropout(weights).mT, value)  # transposed, as the authors' code has it
        return mixed if many else cast(Tensor, self.output(mixed))


class VasNet(Regressor):
    """One self-attention layer."""

    name = "vasnet"
    reference = vsbench.Paper(
        "Jiri Fajtl and Hajar Sadeghi Sokeh and Vasileios Argyriou and Dorothy Monekosso and "
        "Paolo Remagnino",
        "Summarizing Videos with Attention",
        "ACCV Workshops",
        2018,
    )

    class Options(RegressorOptions):
        epochs: int = Field(300, ge=0)
        """Passes over the training videos."""
        batch_size: int = Field(1, ge=1)
        """Videos per update."""

    def attention(self, width: int) -> nn.Module:
        return SelfAttention(width)
