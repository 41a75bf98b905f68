"""What Cycle-SUM and SUM-GAN share: the input, the selector and the start of the evaluator."""

import math
from collections.abc import Iterator
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor

import vsbench
from vsbench.training import UnitFeatures, unit_features
from vsbench_cyclesum.networks import Critic, Generator, Selector, xavier
from vsbench_cyclesum.pretraining import pretrain
from vsbench_cyclesum.rebuilding import RebuildingLog

ROUNDING_NOISE = 1e-12  # of a variance of float32 unit rows


class SelectorMethod(vsbench.Method):
    version = 2
    loads_weights_of = (1,)
    selector_layers: ClassVar[int]

    class Options(vsbench.Options):
        epochs: int = Field(3, ge=0)
        """Adversarial passes over the training videos, with one step per video."""
        pretrain_epochs: int = Field(4, ge=0)
        """Rounds that first train the VAE on the original features. 0 skips them."""
        pretrain_updates: int = Field(60, ge=1)
        """Updates in each of those rounds, whatever the number of videos."""
        hidden_size: int = Field(300, ge=1)
        """Units of every LSTM layer, and the width of the latent vector."""
        critic_layers: int = Field(1, ge=1)
        """LSTM layers of each critic."""
        sigma: float = Field(0.3, gt=0, lt=1)
        """The mean score that the sparsity loss asks for."""

    def build(self, n_features: int, ctx: vsbench.Context) -> None:
        selector = Selector(n_features, self.options.hidden_size, self.selector_layers)
        self.selector = xavier(selector).to(ctx.device)
        # Stored with the weights, and never trained or clipped. These values change nothing,
        # which is right for the weights of version 1.
        self.centre = torch.zeros(n_features, device=ctx.device)
        self.spread, self.offset = 1.0, 0.0

    def calibrate(self, features: UnitFeatures) -> None:
        """Unit rows have tiny entries around one large mean, from which an LSTM learns nothing."""
        total, squares, steps = torch.zeros_like(self.centre, dtype=torch.float64), 0.0, 0
        for index in range(len(features)):
            rows = features[index].double()
            total += rows.sum(dim=0)
            squares += float(rows.square().sum())
            steps += len(rows)
        self.centre = (total / steps).float()
        variance = squares / steps - float((total / steps).square().sum())
        self.spread = math.sqrt((variance if variance > ROUNDING_NOISE else 1) / len(total))
        self.offset = math.log(self.options.sigma / (1 - self.options.sigma))

    def standardised(self, unit_rows: Tensor) -> Tensor:
        return (unit_rows - self.centre) / self.spread

    def shuffled(self, features: UnitFeatures) -> Iterator[Tensor]:
        return (self.standardised(rows) for _, rows in features.shuffled())

    def select(self, o: Tensor) -> Tensor:
        scores: Tensor = self.selector(o, self.offset)
        return scores

    def pretrained_vae(
        self, features: UnitFeatures, ctx: vsbench.Context, clip: float = math.inf
    ) -> Generator:
        options = self.options
        vae = xavier(Generator(len(self.centre), options.hidden_size)).to(ctx.device)
        schedule = options.pretrain_epochs, options.pretrain_updates
        pretrain(vae, features, self.standardised, *schedule, clip, ctx)
        return vae

    def critic(self, ctx: vsbench.Context) -> Critic:
        critic = Critic(len(self.centre), self.options.hidden_size, self.options.critic_layers)
        return xavier(critic).to(ctx.device)

    @torch.no_grad()
    def log_final_rebuilding(
        self, generator: Generator, features: UnitFeatures, ctx: vsbench.Context
    ) -> None:
        """An epoch's means mix all its weights. The history's last row has the final ones alone."""
        rebuilding = RebuildingLog(generator, ctx)
        for o in self.shuffled(features):
            [(o_hat, _, latent)] = generator(self.select(o)[:, None] * o)
            rebuilding.add(o, o_hat, latent)

    @torch.no_grad()
    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> Any:
        return self.select(self.standardised(unit_features(video, ctx)))
