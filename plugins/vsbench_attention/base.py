"""Training that the attention methods share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import nn

import vsbench
from vsbench.training import Batches, descend, early_stopping, unit_features
from vsbench_attention.blocks import Scorer

STEPS_AT_ONCE = 4096


class AdamOptions(vsbench.Options):
    lr: float = Field(5e-5, gt=0)
    """Adam's learning rate."""
    weight_decay: float = Field(1e-5, ge=0)
    """Adam's L2 penalty."""


class RegressorOptions(AdamOptions):
    patience: int | None = Field(None, ge=1)
    """Hold out validation videos, stop after so many epochs without a gain, and keep the best."""


class Attending:
    """A method whose network is a `Scorer` around its own attention layer."""

    options: Any

    @abstractmethod
    def attention(self, width: int) -> nn.Module: ...

    def build(self, n_features: int, ctx: vsbench.Context) -> None:
        self.net = Scorer(self.attention(n_features), n_features).to(ctx.device)

    def adam(self) -> torch.optim.Adam:
        lr, decay = self.options.lr, self.options.weight_decay
        return torch.optim.Adam(self.net.parameters(), lr, weight_decay=decay, fused=True)

    @torch.no_grad()
    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> Any:
        return self.net(unit_features(video, ctx))


class Regressor(Attending, vsbench.SupervisedMethod):
    """Minimises the squared error to the mean annotation, and by default reports the last epoch."""

    validation_share = 0
    max_norm: ClassVar[float | None] = None

    def __init__(self, /, **options: Any) -> None:
        super().__init__(**options)
        if self.options.patience:
            share = vsbench.SupervisedMethod.validation_share
            vars(self).update(validation_share=share, checkpoint="validation")

    def fit(
        self,
        train: Sequence[vsbench.Example],
        validation: Sequence[vsbench.Example],
        ctx: vsbench.Context,
    ) -> None:
        size, optimizer = self.options.batch_size, self.adam()
        batches = Batches(train, ctx, size or 1)
        count, patience = self.options.epochs, self.options.patience
        state: dict[str, Any] = {"net": self.net, "optimizer": optimizer}
        epochs = (
            early_stopping(ctx, count, patience, **state)
            if patience
            else ctx.epochs(count, **state)
        )
        for _ in epochs:
            for batch in batches:
                for part in batch.parts(STEPS_AT_ONCE):
                    squares = (self.net(part.features, part.mask) - part.importance) ** 2
                    errors = part.mean_per_video(squares)
                    errors.sum().backward()
                    ctx.log(mse=errors.mean())
                if size:
                    descend(optimizer, max_norm=self.max_norm)
            if not size:
                descend(optimizer, max_norm=self.max_norm)
