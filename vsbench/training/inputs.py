"""Videos as tensors."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from vsbench._util.arrays import unit_rows
from vsbench.api.context import Context
from vsbench.api.video import Example, Video

KEPT_BYTES = 512 * 2**20


def unit_features(video: Video, ctx: Context) -> Tensor:
    """The video's features with rows of length 1, on the job's device."""
    return torch.from_numpy(unit_rows(video.features)).to(ctx.device)


class UnitFeatures:
    """`unit_features` of training videos. The first 512 MB stay on the device; the rest reload."""

    def __init__(self, videos: Sequence[Video] | Sequence[Example], ctx: Context) -> None:
        self._videos, self._ctx = videos, ctx
        self._kept: dict[int, Tensor] = {}
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._videos)

    def __getitem__(self, index: int) -> Tensor:
        if index in self._kept:
            return self._kept[index]
        item = self._videos[index]
        features = unit_features(item.video if isinstance(item, Example) else item, self._ctx)
        if self._bytes + features.nbytes <= KEPT_BYTES:
            self._kept[index] = features
            self._bytes += features.nbytes
        return features

    def shuffled(self) -> Iterator[tuple[int, Tensor]]:
        """Each video's index and features, in an order drawn from `ctx.rng`."""
        return ((index, self[index]) for index in self._ctx.rng.permutation(len(self)).tolist())
