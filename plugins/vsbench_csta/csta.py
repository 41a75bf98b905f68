"""CSTA (Son et al., CVPR 2024), in its authors' ResNet-18 variant."""

import math
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

import torch
from pydantic import Field
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool1d, dropout, mse_loss

import vsbench
from vsbench.training import Batches, descend, unit_features

WIDTH, CHANNELS = 512, 3
ATTENTION_DROPOUT = 0.6
IMAGENET_WEIGHTS = "timm/resnet18.tv_in1k", "model.safetensors"


def _resnet() -> Any:
    try:
        from torchvision.models import resnet18
    except ImportError as error:
        raise vsbench.VsbenchError("csta needs the video extra: pip install '.[video]'") from error
    unpooled: Any = nn.Sequential(OrderedDict(list(resnet18().named_children())[:-2]))
    return unpooled.to(memory_format=torch.channels_last)


def _stretched(rows: Tensor, steps: int) -> Tensor:
    return adaptive_avg_pool1d(rows.T, steps).T


def _positions(steps: int, device: torch.device) -> Tensor:
    rates = 10000 ** (-torch.arange(0, WIDTH, 2, device=device) / WIDTH)
    angles = torch.arange(steps, device=device)[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)


class Network(nn.Module):
    def __init__(self, n_features: int) -> None:
        super().__init__()
        self.token = nn.Parameter(torch.zeros(CHANNELS, 1, n_features))
        self.key, self.value = nn.Linear(n_features, WIDTH), nn.Linear(n_features, WIDTH)
        self.cnn, self.norm = _resnet(), nn.BatchNorm2d(1)
        hidden, output = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 1)
        for layer in (hidden, output):
            nn.init.xavier_uniform_(layer.weight, math.sqrt(2))
            nn.init.constant_(layer.bias, 0.1)
        self.head = nn.Sequential(
            hidden, nn.ReLU(), nn.Dropout(0.5), nn.LayerNorm(WIDTH, eps=1e-6), output
        )

    def forward(self, x: Tensor) -> Tensor:
        image = torch.cat([self.key(self.token), self.key(x).expand(CHANNELS, -1, -1)], dim=1)
        # The CNN's channels become the map's columns.
        seen = _stretched(self.cnn(image[None])[0].mean(dim=2).T, len(x) + 1)
        logits = self.norm((seen + image[0])[None, None])[0, 0] + _positions(len(x) + 1, x.device)
        over_time, over_width = (
            dropout(logits.softmax(axis), ATTENTION_DROPOUT, self.training) for axis in (0, 1)
        )
        mixed = self.value(torch.cat([self.token[0], x])) * (over_time + over_width)
        return torch.sigmoid(self.head(_stretched(mixed, len(x))))[:, 0]


class Csta(vsbench.SupervisedMethod):
    """Attention from a CNN that sees the features as an image."""

    name = "csta"
    reference = vsbench.Paper(
        "Jaewon Son and Jaehun Park and Kwangsu Kim",
        "CSTA: CNN-based Spatiotemporal Attention for Video Summarization",
        "CVPR",
        2024,
    )
    validation_share = 0

    class Options(vsbench.Options):
        epochs: int = Field(100, ge=0)
        """Passes over the training videos, with one update per video."""
        lr: float = Field(1e-3, gt=0)
        """Adam's learning rate."""
        weight_decay: float = Field(1e-7, ge=0)
        """Adam's L2 penalty."""

    def build(self, n_features: int, ctx: vsbench.Context) -> None:
        self.net = Network(n_features).to(ctx.device)

    def fit(
        self,
        train: Sequence[vsbench.Example],
        validation: Sequence[vsbench.Example],
        ctx: vsbench.Context,
    ) -> None:
        weights = load_file(vsbench.hub_file(*IMAGENET_WEIGHTS))
        self.net.cnn.load_state_dict({k: v for k, v in weights.items() if not k.startswith("fc.")})
        lr, decay = self.options.lr, self.options.weight_decay
        # Not fused, which takes no weights that are stored channels last.
        adam = torch.optim.Adam(self.net.parameters(), lr, weight_decay=decay, foreach=True)
        batches = Batches(train, ctx, size=1)
        for _ in ctx.epochs(self.options.epochs, net=self.net, optimizer=adam):
            for batch in batches:
                assert batch.importance is not None
                scores = self.net(batch.features[0])
                descend(adam, loss := mse_loss(scores, batch.importance[0]))
                ctx.log(mse=loss, score_sd=scores.std(correction=0))

    @torch.no_grad()
    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> Any:
        return self.net(unit_features(video, ctx))
