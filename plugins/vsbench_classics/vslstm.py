"""vsLSTM (Zhang et al., ECCV 2016)."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn

import vsbench
from vsbench.training import LSTM, Batch, Batches, descend, early_stopping, unit_features


class Network(nn.Module):
    def __init__(self, n_features: int, size: int) -> None:
        super().__init__()
        self.lstm = LSTM(n_features, size, bidirectional=True)
        self.head = nn.Sequential(
            nn.Linear(2 * size + n_features, size), nn.Sigmoid(), nn.Linear(size, 1), nn.Sigmoid()
        )

    def forward(self, x: Tensor) -> Tensor:
        scores: Tensor = self.head(torch.cat([self.lstm(x)[0], x], dim=1))[:, 0]
        return scores


class VsLstm(vsbench.SupervisedMethod):
    """An LSTM that regresses the annotation."""

    name = "vslstm"
    reference = vsbench.Paper(
        "Ke Zhang and Wei-Lun Chao and Fei Sha and Kristen Grauman",
        "Video Summarization with Long Short-term Memory",
        "ECCV",
        2016,
    )
    checkpoint = "validation"

    class Options(vsbench.Options):
        epochs: int = Field(20, ge=0)
        """Passes over the training videos, with one update per video."""
        hidden_size: int = Field(256, ge=1)
        """Units of the LSTM in each direction, and of the layer after it."""
        lr: float = Field(3e-4, gt=0)
        """Adam's learning rate."""

    def build(self, n_features: int, ctx: vsbench.Context) -> None:
        self.net = Network(n_features, self.options.hidden_size).to(ctx.device)

    def _error(self, batch: Batch) -> Tensor:
        errors: Tensor = (self.net(batch.features[0]) - batch.importance) ** 2
        return errors.mean()

    def fit(
        self,
        train: Sequence[vsbench.Example],
        validation: Sequence[vsbench.Example],
        ctx: vsbench.Context,
    ) -> None:
        adam = torch.optim.Adam(self.net.parameters(), self.options.lr, fused=True)
        batches = Batches(train, ctx, size=1)

        def fit_to_validation() -> float:
            errors = [
                ((self.score(video, ctx).cpu().numpy() - labels.importance) ** 2).mean()
                for video, labels in validation
            ]
            ctx.log(validation_mse=(error := float(sum(errors)) / len(errors)))
            return -error

        count, state = self.options.epochs, dict[str, Any](net=self.net, optimizer=adam)
        stopping = early_stopping(ctx, count, None, fit_to_validation, **state)
        for _ in stopping if validation else ctx.epochs(count, **state):
            for batch in batches:
                descend(adam, loss := self._error(batch), max_norm=5)
                ctx.log(mse=loss)

    @torch.no_grad()
    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> Any:
        return self.net(unit_features(video, ctx))
