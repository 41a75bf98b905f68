"""Cycle-SUM (Yuan et al., AAAI 2019). Names follow the paper: o is a video, s its summary."""

from collections.abc import Sequence
from typing import Any, ClassVar, cast

import torch
from pydantic import Field
from torch import Tensor, nn

import vsbench
from vsbench.training import ClippedRMSprop, UnitFeatures, descend, frozen
from vsbench_cyclesum.base import SelectorMethod
from vsbench_cyclesum.networks import Generator, distance
from vsbench_cyclesum.rebuilding import RebuildingLog

FORWARD = frozenset({"sparsity", "gan_f", "prior_f", "recon_f"})
BACKWARD = frozenset({"gan_b", "prior_b", "recon_b"})
CYCLES = frozenset({"cycle_f", "cycle_b"})


class CycleSum(SelectorMethod):
    """Cycle-consistent adversarial LSTM networks."""

    name = "cyclesum"
    reference = vsbench.Paper(
        "Li Yuan and Francis E. H. Tay and Ping Li and Li Zhou and Jiashi Feng",
        "Cycle-SUM: Cycle-consistent Adversarial LSTM Networks for Unsupervised Video "
        "Summarization",
        "AAAI",
        2019,
    )
    selector_layers = 3
    losses: ClassVar[frozenset[str]] = FORWARD | BACKWARD | CYCLES

    class Options(SelectorMethod.Options):
        generator_steps: int = Field(3, ge=1)
        """Generator steps per critic step (the paper: 2 to 5)."""
        clip: float = Field(0.5, gt=0)
        """Every weight is kept within plus and minus this."""
        lr: float = Field(1e-4, gt=0)
        """RMSProp's learning rate after pre-training."""
        lambda_gan: float = Field(0.03, ge=0)
        """Weight of the Wasserstein losses."""
        lambda_gen: float = Field(0.1, ge=0)
        """Weight of the prior and reconstruction losses."""
        lambda_cycle: float = Field(0.1, ge=0)
        """Weight of the cycle losses."""
        keyframes: bool = False
        """Return 1 for the top `sigma` of the steps and 0 for the rest, instead of scores."""

    def fit(self, videos: Sequence[vsbench.Video], ctx: vsbench.Context) -> None:
        """Algorithm 1."""
        options, features = self.options, UnitFeatures(videos, ctx)
        self.calibrate(features)
        generators, critics = self.evaluator(self.pretrained_vae(features, ctx, options.clip), ctx)
        forward = cast(Generator, generators["f"])
        players = nn.ModuleList([self.selector, generators])
        player_optimizer, critic_optimizer = self.rmsprop(players), self.rmsprop(critics)
        state = {"player_optimizer": player_optimizer, "critic_optimizer": critic_optimizer}

        for epoch in ctx.epochs(options.epochs, players=players, critics=critics, **state):
            rebuilding = RebuildingLog(forward, ctx)
            for step, o in enumerate(self.shuffled(features), epoch * len(features) + 1):
                x = self.select(o)
                with frozen(critics):
                    losses, pairs, latent = self.generator_losses(o, x, generators, critics)
                rebuilding.add(*pairs["f"], latent)
                descend(player_optimizer, self.overall(losses))
                ctx.log(**losses, score_mean=x.mean(), score_sd=x.std(correction=0))

                if step % options.generator_steps == 0:
                    for side, (real, fake) in pairs.items():
                        on_real, on_fake = critics[side](real.detach(), fake.detach())
                        gap = on_real.realness - on_fake.realness
                        descend(critic_optimizer, -gap)
                        ctx.log(**{f"critic_{side}": gap})
        self.log_final_rebuilding(forward, features, ctx)

    def generator_losses(
        self, o: Tensor, x: Tensor, generators: nn.ModuleDict, critics: nn.ModuleDict
    ) -> tuple[dict[str, Tensor], dict[str, tuple[Tensor, Tensor]], Tensor]:
        """This variant's losses, each critic's (real, generated) pair, and the latent of s."""
        s = x[:, None] * o
        losses = {"sparsity": (x.mean() - self.options.sigma).abs()}
        pairs = {}
        if "b" in generators:
            [(s_hat, losses["prior_b"], _)] = generators["b"](o)
            pairs["b"] = (s, s_hat)
        if "cycle_b" in self.losses:
            (o_hat, losses["prior_f"], latent), (o_cycle, *_) = generators["f"](s, s_hat)
            losses["cycle_b"] = (o_cycle - o).abs().mean()
        else:
            [(o_hat, losses["prior_f"], latent)] = generators["f"](s)
        pairs["f"] = (o, o_hat)
        if "cycle_f" in self.losses:
            [(s_cycle, *_)] = generators["b"](o_hat)
            losses["cycle_f"] = (s_cycle - s).abs().mean()
        for side, (real, fake) in pairs.items():
            on_real, on_fake = critics[side](real, fake)
            losses[f"recon_{side}"] = distance(on_real.hidden, on_fake.hidden)
            if f"gan_{side}" in self.losses:
                losses[f"gan_{side}"] = on_real.realness - on_fake.realness
        return losses, pairs, latent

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

    def evaluator(
        self, vae: Generator, ctx: vsbench.Context
    ) -> tuple[nn.ModuleDict, nn.ModuleDict]:
        """The generators and the critics, by side: "f" is forward and "b" backward."""
        generators = nn.ModuleDict({"f": vae.rescaled(input_scale=self.options.sigma)})
        if self.losses & BACKWARD:
            generators["b"] = vae.rescaled(output_scale=self.options.sigma)
        return generators, nn.ModuleDict({side: self.critic(ctx) for side in generators})

    def rmsprop(self, module: nn.Module) -> ClippedRMSprop:
        return ClippedRMSprop(module.parameters(), self.options.lr, self.options.clip)

    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> Any:
        x = super().score(video, ctx)
        if not self.options.keyframes:
            return x
        top = x.topk(max(1, round(self.options.sigma * len(x)))).indices
        return torch.zeros_like(x).index_fill(0, top, 1)
