"""Cycle-SUM (Yuan et al., AAAI 2019). Names follow the paper: o is a video, s its summary."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn

import vsbench
from vsbench.training import (
    ClippedRMSprop,
    LSTMScorer,
    UnitFeatures,
    descend,
    frozen,
    unit_features,
)
from vsbench_cyclesum.networks import Critic, Generator, distance, xavier

FORWARD = frozenset({"sparsity", "gan_f", "prior_f", "recon_f"})
BACKWARD = frozenset({"gan_b", "prior_b", "recon_b"})
CYCLES = frozenset({"cycle_f", "cycle_b"})


class CycleSum(vsbench.Method):
    """Cycle-consistent adversarial LSTM networks."""

    name = "cyclesum"
    losses: ClassVar[frozenset[str]] = FORWARD | BACKWARD | CYCLES

    class Options(vsbench.Options):
        epochs: int = Field(10, ge=0)
        """Passes over the training videos, with one generator step per video."""
        pretrain_epochs: int = Field(4, ge=0)
        """Passes that first train each generator as a VAE of the original features."""
        generator_steps: int = Field(3, ge=1)
        """Generator steps per critic step (the paper: 2 to 5)."""
        hidden_size: int = Field(300, ge=1)
        """Units of every LSTM layer, and the width of the latent vector."""
        sigma: float = Field(0.3, gt=0, lt=1)
        """The mean score that the sparsity loss asks for."""
        clip: float = Field(0.5, gt=0)
        """Every weight is kept within plus and minus this."""
        lr: float = Field(1e-4, gt=0)
        """RMSProp's learning rate."""
        lambda_gan: float = Field(1.0, ge=0)
        """Weight of the Wasserstein losses."""
        lambda_gen: float = Field(0.5, ge=0)
        """Weight of the prior and reconstruction losses."""
        lambda_cycle: float = Field(10.0, ge=0)
        """Weight of the cycle losses."""
        keyframes: bool = False
        """Return 1 for the top `sigma` of the steps and 0 for the rest, instead of scores."""

    def build(self, n_features: int, ctx: vsbench.Context) -> None:
        self.selector = xavier(LSTMScorer(n_features, self.options.hidden_size, 3)).to(ctx.device)

    def fit(self, videos: Sequence[vsbench.Video], ctx: vsbench.Context) -> None:
        """Algorithm 1."""
        options, features = self.options, UnitFeatures(videos, ctx)
        generators, critics = self.evaluator(ctx.device)
        self.pretrain(generators, features, ctx)
        players = nn.ModuleList([self.selector, generators])
        player_optimizer, critic_optimizer = self.rmsprop(players), self.rmsprop(critics)
        state = {"player_optimizer": player_optimizer, "critic_optimizer": critic_optimizer}

        for epoch in ctx.epochs(options.epochs, players=players, critics=critics, **state):
            for step, (_, o) in enumerate(features.shuffled(), epoch * len(features) + 1):
                x = self.selector(o)
                with frozen(critics):
                    losses, pairs = self.generator_losses(o, x, generators, critics)
                descend(player_optimizer, self.overall(losses))
                ctx.log(**losses, score_mean=x.mean(), score_sd=x.std(correction=0))

                if step % options.generator_steps == 0:
                    for side, (real, fake) in pairs.items():
                        on_real, on_fake = critics[side](real.detach(), fake.detach())
                        gap = on_real.realness - on_fake.realness
                        descend(critic_optimizer, -gap)
                        ctx.log(**{f"critic_{side}": gap})

    def generator_losses(
        self, o: Tensor, x: Tensor, generators: nn.ModuleDict, critics: nn.ModuleDict
    ) -> tuple[dict[str, Tensor], dict[str, tuple[Tensor, Tensor]]]:
        """This variant's losses, and each critic's (real, generated) pair."""
        s = x[:, None] * o
        losses = {"sparsity": (x.mean() - self.options.sigma).abs()}
        pairs = {}
        if "b" in generators:
            [(s_hat, losses["prior_b"])] = generators["b"](o)
            pairs["b"] = (s, s_hat)
        if "cycle_b" in self.losses:
            (o_hat, losses["prior_f"]), (o_cycle, _) = generators["f"](s, s_hat)
            losses["cycle_b"] = (o_cycle - o).abs().mean()
        else:
            [(o_hat, losses["prior_f"])] = generators["f"](s)
        pairs["f"] = (o, o_hat)
        if "cycle_f" in self.losses:
            [(s_cycle, _)] = generators["b"](o_hat)
            losses["cycle_f"] = (s_cycle - s).abs().mean()
        for side, (real, fake) in pairs.items():
            on_real, on_fake = critics[side](real, fake)
            losses[f"recon_{side}"] = distance(on_real.hidden, on_fake.hidden)
            if f"gan_{side}" in self.losses:
                losses[f"gan_{side}"] = on_real.realness - on_fake.realness
        return losses, pairs

    def overall(self, losses: dict[str, Tensor]) -> Tensor:
        weights = {
            "sparsity": 1.0,
            "gan": self.options.lambda_gan,
            "prior": self.options.lambda_gen,
            "recon": self.options.lambda_gen,
            "cycle": self.options.lambda_cycle,
        }
        return torch.stack(
            [weights[name.split("_")[0]] * loss for name, loss in losses.items()]
        ).sum()

    def evaluator(self, device: str) -> tuple[nn.ModuleDict, nn.ModuleDict]:
        """The generators and the critics, by side: "f" is forward and "b" backward."""
        sides = "fb" if self.losses & BACKWARD else "f"
        shape = (self.selector.lstm.input_size, self.options.hidden_size)
        generators = nn.ModuleDict({side: Generator(*shape) for side in sides})
        critics = nn.ModuleDict({side: Critic(*shape) for side in sides})
        return xavier(generators).to(device), xavier(critics).to(device)

    def pretrain(
        self, generators: nn.ModuleDict, features: UnitFeatures, ctx: vsbench.Context
    ) -> None:
        optimizer = self.rmsprop(generators)
        for _ in ctx.epochs(
            self.options.pretrain_epochs, generators=generators, optimizer=optimizer
        ):
            for _, o in features.shuffled():
                for generator in generators.values():
                    [(o_hat, prior)] = generator(o)
                    error = distance(o, o_hat)
                    descend(optimizer, error + prior)
                    ctx.log(pretrain_recon=error, pretrain_prior=prior)

    def rmsprop(self, module: nn.Module) -> ClippedRMSprop:
        return ClippedRMSprop(module.parameters(), self.options.lr, self.options.clip)

    @torch.no_grad()
    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> Any:
        x = self.selector(unit_features(video, ctx))
        if not self.options.keyframes:
            return x
        top = x.topk(max(1, round(self.options.sigma * len(x)))).indices
        return torch.zeros_like(x).index_fill(0, top, 1)
