"""F-measure, in percent."""

import numpy as np
from numpy.typing import ArrayLike

from vsbench._util.arrays import Array, numbers
from vsbench._util.errors import VsbenchError
from vsbench.api.protocol import Protocol, Reduction


def _pairwise(overlaps: Array, lengths: Array, reference_lengths: Array) -> Array:
    return np.asarray(200 * overlaps / np.maximum(lengths[:, None] + reference_lengths, 1))


def _reduce(values: Array, reduction: Reduction | None) -> Array:
    return np.asarray(values.max(axis=1) if reduction == "max" else values.mean(axis=1))


def _count(masks: Array) -> Array:
    return np.asarray(np.bitwise_count(np.packbits(masks, axis=-1)).sum(axis=-1, dtype=np.int64))


def _mask(name: str, values: ArrayLike, ndim: int) -> Array:
    array = numbers(name, values, ndim)
    return array if array.dtype == bool else array > 0


def f_measure(summary: ArrayLike, references: ArrayLike, reduction: Reduction = "mean") -> float:
    """A summary's overlap with references, in percent.

    Args:
        summary: 0/1 per frame.
        references: Annotators by frames, 0/1.
        reduction: Over the annotators. SumMe takes "max".
    """
    chosen, wanted = _mask("summary", summary, 1), _mask("references", references, 2)
    if len(chosen) != wanted.shape[1]:
        raise VsbenchError(
            f"the summary has {len(chosen)} frames, the references {wanted.shape[1]}"
        )
    values = _pairwise(_count(wanted & chosen)[None], _count(chosen[None]), _count(wanted))
    return float(_reduce(values, Protocol(reduction=reduction).reduction)[0])


def f_of_shots(
    chosen: Array, shots: Array, references: Array, reduction: Reduction | None
) -> Array:
    """For each row of chosen shots."""
    per_shot = np.add.reduceat(references, shots[:, 0], axis=1, dtype=np.int32).astype(np.float64)
    lengths = chosen @ np.diff(shots).ravel()
    return _reduce(_pairwise(chosen @ per_shot.T, lengths, per_shot.sum(axis=1)), reduction)


def human_f(references: Array, reduction: Reduction | None) -> float | None:
    """Each annotator against the others."""
    count = len(references)
    if count < 2:
        return None
    frames = references.astype(np.float32)  # exact: a video has fewer than 2**24 frames
    lengths = _count(references)
    values = _pairwise((frames @ frames.T).astype(np.float64), lengths, lengths)
    return float(_reduce(values[~np.eye(count, dtype=bool)].reshape(count, -1), reduction).mean())
