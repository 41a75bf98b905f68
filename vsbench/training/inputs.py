"""Videos as tensors."""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from vsbench._util.arrays import Array, unit_rows
from vsbench.api.context import Context
from vsbench.api.video import FEATURES, Example, Video

KEPT_BYTES = 512 * 2**20


def video_of(item: Video | Example) -> Video:
    return item.video if isinstance(item, Example) else item


def unit_tensor(rows: Array, ctx: Context) -> Tensor:
    return torch.from_numpy(unit_rows(rows)).to(ctx.device)


def unit_features(video: Video, ctx: Context) -> Tensor:
    """The video's features with rows of length 1, on the job's device."""
    return unit_tensor(video.features, ctx)


class Kept(dict[int, dict[str, Tensor]]):
    """Each video's tensors. The first 512 MB stay on the device; the rest reload."""

    def __init__(self, load: Callable[[int], dict[str, Tensor]]) -> None:
        self._load, self._bytes = load, 0

    def __missing__(self, index: int) -> dict[str, Tensor]:
        tensors = self._load(index)
        size = sum(tensor.nbytes for tensor in tensors.values())
        if self._bytes + size <= KEPT_BYTES:
            self[index] = tensors
            self._bytes += size
        return tensors


class UnitFeatures:
    """`unit_features` of training videos. The first 512 MB stay on the device; the rest reload."""

    def __init__(self, videos: Sequence[Video] | Sequence[Example], ctx: Context) -> None:
        self._videos, self._ctx = videos, ctx
        self._kept = Kept(lambda index: {FEATURES: unit_features(video_of(videos[index]), ctx)})

    def __len__(self) -> int:
        return len(self._videos)

    def __getitem__(self, index: int) -> Tensor:
        return self._kept[index][FEATURES]

    def shuffled(self) -> Iterator[tuple[int, Tensor]]:
        """Each video's index and features, in an order drawn from `ctx.rng`."""
        return ((index, self[index]) for index in self._ctx.rng.permutation(len(self)).tolist())
