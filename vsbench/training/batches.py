"""Padded mini-batches of videos of similar length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from vsbench._util.errors import VsbenchError
from vsbench.api.context import Context
from vsbench.api.video import FEATURES, Example, Video
from vsbench.training.inputs import Kept, unit_tensor, video_of

BATCHES_PER_POOL = 32
"""Videos are sorted by length within random pools, so that a batch's company still varies."""
IMPORTANCE = "/importance"  # no stream has such a name


@dataclass(frozen=True)
class Batch:
    """Tensors of (videos, steps, ...) on the job's device, padded with zeros at the end."""

    indices: list[int]
    """Each video's place among the training videos."""
    features: Tensor
    """With rows of length 1, as are those of `streams`."""
    streams: dict[str, Tensor]
    mask: Tensor
    """True at the steps that are not padding."""
    importance: Tensor | None
    """None without labels."""

    def mean_per_video(self, values: Tensor) -> Tensor:
        """Of a value per step, over each video's own steps."""
        return torch.where(self.mask, values, 0).sum(dim=1) / self.mask.sum(dim=1)

    def parts(self, most_steps: int) -> Iterator["Batch"]:
        """In parts of about so many steps, whose gradients add up in less memory."""
        count = max(1, most_steps // self.mask.shape[1])
        for start in range(0, len(self.indices), count):
            rows = slice(start, start + count)
            held = rows, slice(int(self.mask[rows].sum(dim=1).max()))
            yield Batch(
                self.indices[rows],
                self.features[held],
                {name: stream[held] for name, stream in self.streams.items()},
                self.mask[held],
                None if self.importance is None else self.importance[held],
            )


class Batches:
    """Each pass gives every video once, in batches of `size`, in an order drawn from `ctx.rng`.

    Inside `ctx.epochs`, an interrupted pass resumes at the batch where it was last saved.
    """

    def __init__(
        self, videos: Sequence[Video] | Sequence[Example], ctx: Context, size: int
    ) -> None:
        if not isinstance(size, int) or size < 1:
            raise VsbenchError(f"a batch has at least one video, not {size!r}")
        self._videos, self._ctx, self._size = videos, ctx, size
        self._tensors = Kept(self._load)
        lengths = getattr(videos, "lengths", None) or [len(video_of(v).picks) for v in videos]
        self._lengths = np.array(lengths, int)

    def __len__(self) -> int:
        return -(-len(self._videos) // self._size)

    def __iter__(self) -> Iterator[Batch]:
        groups = self._groups()
        for number in self._ctx.updates(len(groups)):
            yield self._batch(groups[number].tolist())

    def _groups(self) -> list[np.ndarray]:
        order = self._ctx.rng.permutation(len(self._videos))
        starts = np.arange(len(self)) * self._size
        if self._size > 1:
            pools = np.arange(len(order)) // (BATCHES_PER_POOL * self._size)
            order = order[np.lexsort((self._lengths[order], pools))]
            self._ctx.rng.shuffle(starts)
        return [order[start : start + self._size] for start in starts]

    def _load(self, index: int) -> dict[str, Tensor]:
        video = video_of(item := self._videos[index])
        streams = {FEATURES: video.features, **video.streams}
        tensors = {name: unit_tensor(rows, self._ctx) for name, rows in streams.items()}
        if isinstance(item, Example):
            tensors[IMPORTANCE] = torch.tensor(item.labels.importance, device=self._ctx.device)
        return tensors

    def _batch(self, indices: list[int]) -> Batch:
        each = [self._tensors[index] for index in indices]
        padded = {name: pad_sequence([own[name] for own in each], True) for name in each[0]}
        lengths = self._lengths[indices]
        mask = torch.from_numpy(np.arange(lengths.max()) < lengths[:, None]).to(self._ctx.device)
        features, importance = padded.pop(FEATURES), padded.pop(IMPORTANCE, None)
        return Batch(indices, features, padded, mask, importance)
