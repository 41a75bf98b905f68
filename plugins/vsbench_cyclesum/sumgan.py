"""SUM-GAN (Mahasseni et al., CVPR 2017), from Cycle-SUM's networks."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import softplus

import vsbench
from vsbench.training import LSTMScorer, UnitFeatures, descend, frozen, unit_features
from vsbench_cyclesum.networks import Critic, Generator, Verdict, distance, xavier

MAX_NORM = 5.0


def gan_loss(real: Verdict, reconstructed: Verdict, from_random: Verdict) -> Tensor:
    """log D(real) + log(1 - D(reconstructed)) + log(1 - D(from random scores))."""
    return -softplus(
        torch.stack([-real.realness, reconstructed.realness, from_random.realness])
    ).sum()


class SumGan(vsbench.Method):
    """An LSTM selector, a VAE and a discriminator."""

    name = "sumgan"

    class Options(vsbench.Options):
        epochs: int = Field(10, ge=0)
        """Passes over the training videos, with one step of each player per video."""
        hidden_size: int = Field(300, ge=1)
        """Units of every LSTM layer, and the width of the latent vector."""
        sigma: float = Field(0.3, gt=0, lt=1)
        """The mean score that the sparsity loss asks for."""
        lr: float = Field(1e-4, gt=0)
        """Adam's learning rate for the selector and the VAE."""
        discriminator_lr: float = Field(1e-5, gt=0)
        """Adam's learning rate for the discriminator."""

    def build(self, n_features: int, ctx: vsbench.Context) -> None:
        self.selector = xavier(LSTMScorer(n_features, self.options.hidden_size, 2)).to(ctx.device)

    def fit(self, videos: Sequence[vsbench.Video], ctx: vsbench.Context) -> None:
        options, features = self.options, UnitFeatures(videos, ctx)
        shape = (self.selector.lstm.input_size, options.hidden_size)
        vae, critic = (
            xavier(Generator(*shape)).to(ctx.device),
            xavier(Critic(*shape)).to(ctx.device),
        )
        players = {
            "summarizer": (nn.ModuleList([self.selector, vae.encoder]), options.lr),
            "decoder": (vae.decoder, options.lr),
            "discriminator": (critic, options.discriminator_lr),
        }
        adam = {
            name: torch.optim.Adam(module.parameters(), lr, fused=True)
            for name, (module, lr) in players.items()
        }
        networks = nn.ModuleList([self.selector, vae, critic])

        for _ in ctx.epochs(options.epochs, networks=networks, **adam):
            for _, o in features.shuffled():
                x = self.selector(o)
                latent, prior = vae.encode(x[:, None] * o)
                with frozen(vae.decoder), frozen(critic):
                    real, reconstructed = critic(o, *vae.decode(latent, len(o)))
                recon, sparsity = (
                    distance(real.hidden, reconstructed.hidden),
                    (x.mean() - options.sigma).abs(),
                )
                descend(adam["summarizer"], recon + prior[0] + sparsity, MAX_NORM)

                with torch.no_grad():
                    random_latent, _ = vae.encode(torch.rand_like(x)[:, None] * o)
                fakes = vae.decode(torch.cat([latent.detach(), random_latent]), len(o))
                with frozen(critic):
                    reconstructed, from_random = critic(*fakes)
                real = Verdict(real.realness.detach(), real.hidden.detach())
                loss = distance(real.hidden, reconstructed.hidden) + gan_loss(
                    real, reconstructed, from_random
                )
                descend(adam["decoder"], loss, MAX_NORM)

                gan = gan_loss(*critic(o, *(fake.detach() for fake in fakes)))
                descend(adam["discriminator"], -gan, MAX_NORM)
                ctx.log(recon=recon, prior=prior[0], sparsity=sparsity, gan=gan)
                ctx.log(score_mean=x.mean(), score_sd=x.std(correction=0))

    @torch.no_grad()
    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> Any:
        return self.selector(unit_features(video, ctx))
