"""Checks that turn what a file or a plugin gave into arrays of a known kind."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vsbench._util.errors import VsbenchError

Array: TypeAlias = NDArray[Any]


def numbers(name: str, values: ArrayLike, ndim: int, dtype: DTypeLike | None = None) -> Array:
    """A finite, read-only array. Spare axes of length 1, as MATLAB writes them, are dropped."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise VsbenchError(f"{name} is not a regular array") from error
    if array.dtype.kind not in "biuf":
        raise VsbenchError(f"{name} must hold numbers only")
    shape = array.shape
    while array.ndim > ndim and 1 in array.shape:
        array = array.squeeze(array.shape.index(1))
    if array.ndim > ndim:
        raise VsbenchError(f"{name} has shape {shape}, but must have {ndim} dimension(s)")
    array = array.reshape((1,) * (ndim - array.ndim) + array.shape)
    with np.errstate(over="ignore"):
        array = np.asarray(array, dtype, order="C")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        position = np.argwhere(~np.isfinite(array))[0].tolist()
        raise VsbenchError(f"{name} has NaN or infinity at {position}")
    return read_only(array)


def integers(name: str, values: ArrayLike, ndim: int) -> Array:
    array = numbers(name, values, ndim)
    if array.dtype.kind == "f" and (array != np.round(array)).any():
        raise VsbenchError(f"{name} must hold whole numbers")
    return read_only(array.astype(np.int64))


def as_scores(values: ArrayLike) -> Array:
    scores = numbers("the list of scores", values, 1, np.float64)
    if (scores < 0).any():
        raise VsbenchError(
            f"score {scores.argmin()} is negative ({scores.min():g}); scores run from 0 up"
        )
    return scores


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def unit_rows(features: Array) -> Array:
    """Each row of `features` at length 1, so that a method does not depend on their scale."""
    exact = np.asarray(features, np.float64)
    lengths = np.linalg.norm(exact, axis=1, keepdims=True)
    return (exact / np.where(lengths > 0, lengths, 1)).astype(np.float32)
