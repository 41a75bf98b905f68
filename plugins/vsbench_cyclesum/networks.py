"""The networks of Cycle-SUM and SUM-GAN. A sequence is a (steps, width) tensor."""

from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from vsbench.training import LSTM, Linear

M = TypeVar("M", bound=nn.Module)


def xavier(module: M) -> M:
    for weight in module.parameters():
        if weight.dim() > 1:
            nn.init.xavier_uniform_(weight)
        else:
            nn.init.zeros_(weight)
    return module


class Generated(NamedTuple):
    features: Tensor
    prior: Tensor
    """KL divergence of the latent vector from a standard normal, per dimension."""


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

    def forward(self, *sequences: Tensor) -> list[Generated]:
        latent, prior = self.encode(*sequences)
        features = self.decode(latent, len(sequences[0]))
        return [Generated(*pair) for pair in zip(features, prior, strict=True)]

    def encode(self, *sequences: Tensor) -> tuple[Tensor, Tensor]:
        _, (hidden, _) = self.encoder["lstm"](torch.stack(sequences, dim=1))
        mean, log_variance = self.encoder["posterior"](hidden[-1]).chunk(2, dim=1)
        latent = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        return latent, (mean**2 + log_variance.exp() - 1 - log_variance).mean(dim=1) / 2

    def decode(self, latent: Tensor, steps: int) -> tuple[Tensor, ...]:
        """The decoder reads the latent vector at every step, and writes the last step first."""
        hidden, _ = self.decoder["lstm"](latent.expand(steps, -1, -1))
        features: Tensor = self.decoder["output"](hidden.flip(0))
        return features.unbind(1)


class Verdict(NamedTuple):
    realness: Tensor
    hidden: Tensor
    """The last hidden layer at every step, where reconstruction is measured."""


class Critic(nn.Module):
    """Tells real sequences from generated ones. Its output has no sigmoid."""

    def __init__(self, n_features: int, size: int) -> None:
        super().__init__()
        self.lstm = LSTM(n_features, size, 2)
        self.output = nn.Linear(size, 1)

    def forward(self, *sequences: Tensor) -> list[Verdict]:
        hidden, _ = self.lstm(torch.stack(sequences, dim=1))
        realness = self.output(hidden[-1])[:, 0]
        return [Verdict(*pair) for pair in zip(realness, hidden.unbind(1), strict=True)]


def distance(first: Tensor, second: Tensor) -> Tensor:
    """The mean over steps of the Euclidean distance."""
    lengths: Tensor = torch.linalg.vector_norm(first - second, dim=1)
    return lengths.mean()
