"""DR-DSN (Zhou et al., AAAI 2018)."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import Field
from torch import Tensor

import vsbench
from vsbench.training import LSTMScorer, UnitFeatures, descend, matmul, unit_features

FAR_APART = 20
BASELINE_MEMORY = 0.9


def rewards(x: Tensor, selections: Tensor) -> Tensor:
    """The mean of diversity and representativeness, for each 0/1 row of `selections`."""
    cosine, counts = matmul(x, x.T), selections.sum(dim=1)
    dissimilarity = (1 - cosine.triu(-FAR_APART).tril(FAR_APART)).fill_diagonal_(0)
    pairs = (counts * (counts - 1)).clamp(min=1)
    diversity = ((selections @ dissimilarity) * selections).sum(dim=1) / pairs
    # Rows have length 1, so a squared distance is 2 - 2 cosine. Unselected steps lose 3.
    nearest = torch.stack([(cosine + 3 * (row - 1)).amax(dim=1) for row in selections])
    representativeness = torch.exp(-(2 - 2 * nearest).mean(dim=1))
    return (diversity + representativeness) / 2 * (counts > 0)


class DrDsn(vsbench.Method):
    """An LSTM rewarded for diverse, representative selections."""

    name = "drdsn"
    reference = vsbench.Paper(
        "Kaiyang Zhou and Yu Qiao and Tao Xiang",
        "Deep Reinforcement Learning for Unsupervised Video Summarization with Diversity-"
        "Representativeness Reward",
        "AAAI",
        2018,
    )

    class Options(vsbench.Options):
        epochs: int = Field(60, ge=0)
        """Passes over the training videos, with one update per video."""
        hidden_size: int = Field(256, ge=1)
        """Units of the LSTM in each direction."""
        episodes: int = Field(5, ge=1)
        """Selections drawn per update."""
        beta: float = Field(0.01, ge=0)
        """Weight of the penalty on a mean score away from 0.5."""
        lr: float = Field(1e-5, gt=0)
        """Adam's learning rate."""
        weight_decay: float = Field(1e-5, ge=0)
        """Adam's L2 penalty."""

    def build(self, n_features: int, ctx: vsbench.Context) -> None:
        self.net = LSTMScorer(n_features, self.options.hidden_size, layers=1).to(ctx.device)

    def fit(self, videos: Sequence[vsbench.Video], ctx: vsbench.Context) -> None:
        options, features = self.options, UnitFeatures(videos, ctx)
        adam = torch.optim.Adam(
            self.net.parameters(), options.lr, weight_decay=options.weight_decay, fused=True
        )
        baselines = torch.zeros(len(features), device=ctx.device)
        for _ in ctx.epochs(options.epochs, net=self.net, optimizer=adam, baselines=baselines):
            for index, x in features.shuffled():
                scores = self.net(x)
                policy = torch.distributions.Bernoulli(scores, validate_args=False)
                selections = policy.sample((options.episodes,))
                reward = rewards(x, selections)
                gain = policy.log_prob(selections).mean(dim=1) * (reward - baselines[index])
                descend(adam, options.beta * (scores.mean() - 0.5) ** 2 - gain.sum(), max_norm=5)
                baselines[index] = torch.lerp(reward.mean(), baselines[index], BASELINE_MEMORY)
                ctx.log(reward=reward.mean(), score_mean=scores.mean())

    @torch.no_grad()
    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> Any:
        return self.net(unit_features(video, ctx))
