"""Training a VAE on the original features, before the adversarial game."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

import vsbench
from vsbench.training import ClippedRMSprop, UnitFeatures, descend
from vsbench_cyclesum.networks import Generator, error

LR = 1e-3
PRIOR_WEIGHT = 5e-4  # a heavier prior brings the latent noise back before the game starts
WARM_UP = 10  # RMSProp's first steps are up to ten times its learning rate
BATCH, FEWEST_STEPS, MOST_STEPS = 16, 4, 12
SHORTEST_SPAN = 0.25


def excerpts(features: UnitFeatures, rng: np.random.Generator) -> Tensor:
    """Short sequences, each spread over a random span of a video: cheap, and varied like it."""
    steps, chosen = rng.integers(FEWEST_STEPS, MOST_STEPS + 1), []
    for index in rng.integers(len(features), size=BATCH).tolist():
        rows = features[index]
        span = rng.uniform(SHORTEST_SPAN, 1) * len(rows)
        start = rng.uniform(0, len(rows) - span)
        chosen.append(rows[(start + span * np.arange(steps) / steps).astype(int).tolist()])
    return torch.stack(chosen)


def pretrain(
    vae: Generator,
    features: UnitFeatures,
    standardised: Callable[[Tensor], Tensor],
    epochs: int,
    updates: int,
    clip: float,
    ctx: vsbench.Context,
) -> None:
    """The error is taken on the features themselves, since the critics are still untrained."""
    optimizer, total = ClippedRMSprop(vae.parameters(), LR, clip), epochs * updates
    for epoch in ctx.epochs(epochs, vae=vae, optimizer=optimizer):
        for done in range(epoch * updates, (epoch + 1) * updates):
            rising, falling = (done + 1) / WARM_UP, 2 * (1 - done / total)
            optimizer.param_groups[0]["lr"] = LR * min(rising, 1, falling)
            o = standardised(excerpts(features, ctx.rng))
            latent, priors = vae.encode(*o)
            recon, prior = error(o, torch.stack(vae.decode(latent, o.shape[1]))), priors.mean()
            descend(optimizer, recon + PRIOR_WEIGHT * prior)
            ctx.log(pretrain_recon=recon, pretrain_prior=prior)
