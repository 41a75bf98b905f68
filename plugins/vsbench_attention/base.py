"""Training that the attention methods share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import nn

import vsbench
from vsbench.training import UnitFeatures, descend, unit_features
from vsbench_attention.blocks import Scorer


class AdamOptions(vsbench.Options):
    lr: float = Field(5e-5, gt=0)
    """Adam's learning rate."""
    weight_decay: float = Field(1e-5, ge=0)
    """Adam's L2 penalty."""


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
    """Minimises the squared error to the mean annotation, and reports the last epoch."""

    validation_share = 0
    update_per_video: ClassVar[bool]

    def fit(
        self,
        train: Sequence[vsbench.Example],
        validation: Sequence[vsbench.Example],
        ctx: vsbench.Context,
    ) -> None:
        features, optimizer = UnitFeatures(train, ctx), self.adam()
        targets = [torch.tensor(labels.importance, device=ctx.device) for _, labels in train]
        for _ in ctx.epochs(self.options.epochs, net=self.net, optimizer=optimizer):
            for index, x in features.shuffled():
                loss = nn.functional.mse_loss(self.net(x), targets[index])
                loss.backward()
                ctx.log(mse=loss)
                if self.update_per_video:
                    descend(optimizer)
            if not self.update_per_video:
                descend(optimizer, max_norm=5)
