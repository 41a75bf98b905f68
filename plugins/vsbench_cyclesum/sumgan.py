"""SUM-GAN (Mahasseni et al., CVPR 2017), from Cycle-SUM's networks."""

from collections.abc import Sequence

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import softplus

import vsbench
from vsbench.training import UnitFeatures, descend, frozen
from vsbench_cyclesum.base import SelectorMethod
from vsbench_cyclesum.networks import Verdict, distance
from vsbench_cyclesum.rebuilding import RebuildingLog

MAX_NORM = 5.0


def gan_loss(real: Verdict, reconstructed: Verdict, from_random: Verdict) -> Tensor:
    """log D(real) + log(1 - D(reconstructed)) + log(1 - D(from random scores))."""
    return -softplus(
        torch.stack([-real.realness, reconstructed.realness, from_random.realness])
    ).sum()


class SumGan(SelectorMethod):
    """An LSTM selector, a VAE and a discriminator."""

    name = "sumgan"
    reference = vsbench.Paper(
        "Behrooz Mahasseni and Michael Lam and Sinisa Todorovic",
        "Unsupervised Video Summarization with Adversarial LSTM Networks",
        "CVPR",
        2017,
    )
    selector_layers = 2

    class Options(SelectorMethod.Options):
        lr: float = Field(1e-4, gt=0)
        """Adam's learning rate for the selector and the VAE, after pre-training."""
        discriminator_lr: float = Field(1e-5, gt=0)
        """Adam's learning rate for the discriminator."""

    def fit(self, videos: Sequence[vsbench.Video], ctx: vsbench.Context) -> None:
        options, features = self.options, UnitFeatures(videos, ctx)
        self.calibrate(features)
        vae = self.pretrained_vae(features, ctx).rescaled(input_scale=options.sigma)
        critic = self.critic(ctx)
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
            rebuilding = RebuildingLog(vae, ctx)
            for o in self.shuffled(features):
                x = self.select(o)
                latent, prior = vae.encode(x[:, None] * o)
                with frozen(vae.decoder), frozen(critic):
                    [o_hat] = vae.decode(latent, len(o))
                    real, reconstructed = critic(o, o_hat)
                rebuilding.add(o, o_hat, latent[0])
                recon = distance(real.hidden, reconstructed.hidden)
                sparsity = (x.mean() - options.sigma).abs()
                descend(adam["summarizer"], recon + prior[0] + sparsity, MAX_NORM)

                with torch.no_grad():
                    random_latent, _ = vae.encode(torch.rand_like(x)[:, None] * o)
                fakes = vae.decode(torch.cat([latent.detach(), random_latent]), len(o))
                with frozen(critic):
                    reconstructed, from_random = critic(*fakes)
                real = Verdict(real.realness.detach(), real.hidden.detach())
                gan = gan_loss(real, reconstructed, from_random)
                loss = distance(real.hidden, reconstructed.hidden) + gan
                descend(adam["decoder"], loss, MAX_NORM)

                gan = gan_loss(*critic(o, *(fake.detach() for fake in fakes)))
                descend(adam["discriminator"], -gan, MAX_NORM)
                ctx.log(recon=recon, prior=prior[0], sparsity=sparsity, gan=gan)
                ctx.log(score_mean=x.mean(), score_sd=x.std(correction=0))
        self.log_final_rebuilding(vae, features, ctx)
