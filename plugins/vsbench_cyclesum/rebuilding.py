"""The sign that a run is alive: a video's own summary rebuilds it better than anything else."""

import torch
from torch import Tensor

import vsbench
from vsbench_cyclesum.networks import Generator, error


class RebuildingLog:
    """Logs three errors for each video but the first. The other video is the one before it."""

    def __init__(self, generator: Generator, ctx: vsbench.Context) -> None:
        self._generator, self._ctx = generator, ctx
        self._other: Tensor | None = None

    @torch.no_grad()
    def add(self, o: Tensor, o_hat: Tensor, latent: Tensor) -> None:
        if self._other is not None:
            [from_other] = self._generator.decode(self._other[None], len(o))
            sources = {
                "own_summary": o_hat,
                "other_summary": from_other,
                "mean_vector": torch.zeros_like(o),  # the features are centred on it
            }
            self._ctx.log(**{f"error/{name}": error(o, guess) for name, guess in sources.items()})
        self._other = latent.detach()
