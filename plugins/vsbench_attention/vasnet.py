"""VASNet (Fajtl et al., 2018)."""

from pydantic import Field
from torch import Tensor, nn

from vsbench.training import matmul
from vsbench_attention.base import AdamOptions, Regressor
from vsbench_attention.blocks import HalfDropout, dense

LOGIT_SCALE = 0.06


class SelfAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.qkv, self.output = dense(width, width, stacked=3), dense(width, width)
        self.dropout = HalfDropout()

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.qkv(x).chunk(3, dim=1)
        weights = self.dropout((LOGIT_SCALE * matmul(query, key.T)).softmax(dim=1))
        mixed: Tensor = self.output(
            matmul(weights.T, value)
        )  # transposed, as the authors' code has it
        return mixed


class VasNet(Regressor):
    """One self-attention layer."""

    name = "vasnet"
    update_per_video = True

    class Options(AdamOptions):
        epochs: int = Field(300, ge=0)
        """Passes over the training videos, with one update per video."""

    def attention(self, width: int) -> nn.Module:
        return SelfAttention(width)
