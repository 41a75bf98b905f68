"""The networks of Cycle-SUM and SUM-GAN. A sequence is a (steps, width) tensor."""

import copy
import math
from typing import NamedTuple, TypeVar, cast

import torch
from torch import Tensor, nn

from vsbench.training import LSTM, Linear, LSTMScorer

M = TypeVar("M", bound=nn.Module)
# Latent noise would otherwise start at a standard deviation of 1, and drown what the encoder reads.
LOG_VARIANCE_OFFSET = -6.0


def xavier(module: M) -> M:
    for weight in module.parameters():
        if weight.dim() > 1:
            nn.init.xavier_uniform_(weight)
        else:
            nn.init.zeros_(weight)
    return module


class Selector(LSTMScorer):
    def forward(self, features: Tensor, offset: float = 0.0) -> Tensor:
        return torch.sigmoid(self.output(self.lstm(features)[0]) + offset)[:, 0]


class Generated(NamedTuple):
    features: Tensor
    prior: Tensor
    """KL divergence of the latent vector from a standard normal, per dimension."""
    latent: Tensor


class Generator(nn.Module):
    """A VAE over sequences. Sequences that are passed together share one batch."""

    def __init__(self, n_features: int, size: int) -> None:
        super().__init__()
        self.encoder = nn.ModuleDict(
            {"lstm": LSTM(n_features, size, 2), "posterior": nn.Linear(size, 2 * size)}
        )
        self.decoder = nn.ModuleDict(
            {"lstm": LSTM(size, size, 2), "output": Linear(size, n_features)}
        )
        self.input_scale = self.output_scale = 1.0

    def rescaled(self, input_scale: float = 1.0, output_scale: float = 1.0) -> "Generator":
        """A copy that reads and writes features of these scales. A summary's scale is sigma."""
        twin = copy.deepcopy(self)
        twin.input_scale, twin.output_scale = input_scale, output_scale
        return twin.to(next(self.parameters()).device)  # `to` repacks the weights for cuDNN

    def forward(self, *sequences: Tensor) -> list[Generated]:
        latent, prior = self.encode(*sequences)
        features = self.decode(latent, len(sequences[0]))
        return [Generated(*parts) for parts in zip(features, prior, latent, strict=True)]

    def encode(self, *sequences: Tensor) -> tuple[Tensor, Tensor]:
        hidden, _ = self.encoder["lstm"](torch.stack(sequences, dim=1) / self.input_scale)
        # The mean over time, since the last state has forgotten most of a long video.
        mean, log_variance = self.encoder["posterior"](hidden.mean(dim=0)).chunk(2, dim=1)
        log_variance = log_variance + LOG_VARIANCE_OFFSET
        latent = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        return latent, (mean**2 + log_variance.exp() - 1 - log_variance).mean(dim=1) / 2

    def decode(self, latent: Tensor, steps: int) -> tuple[Tensor, ...]:
        """The decoder reads the latent vector at every step, and writes the last step first."""
        hidden = cast(LSTM, self.decoder["lstm"]).repeating(latent, steps)
        features: Tensor = self.decoder["output"](hidden.flip(0)) * self.output_scale
        return features.unbind(1)


class Verdict(NamedTuple):
    realness: Tensor
    hidden: Tensor
    """The last hidden layer at every step, where reconstruction is measured."""


class Critic(nn.Module):
    """Tells real sequences from generated ones. Its output has no sigmoid."""

    def __init__(self, n_features: int, size: int, layers: int) -> None:
        super().__init__()
        self.lstm = LSTM(n_features, size, layers)
        self.output = nn.Linear(size, 1)

    def forward(self, *sequences: Tensor) -> list[Verdict]:
        hidden, _ = self.lstm(torch.stack(sequences, dim=1))
        # Judging by the last state would aim the whole game at a video's last few steps.
        realness = self.output(hidden.mean(dim=0))[:, 0]
        return [Verdict(*pair) for pair in zip(realness, hidden.unbind(1), strict=True)]


def distance(first: Tensor, second: Tensor) -> Tensor:
    """The mean over steps of the Euclidean distance."""
    lengths: Tensor = torch.linalg.vector_norm(first - second, dim=-1)
    return lengths.mean()


def error(first: Tensor, second: Tensor) -> Tensor:
    """`distance` between standardised features, in a unit that does not grow with their width."""
    return distance(first, second) / math.sqrt(first.shape[-1])
