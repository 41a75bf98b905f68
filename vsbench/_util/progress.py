"""A progress bar over videos."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Sequence[T], doing: str) -> Iterator[T]:
    """Shown only on a terminal, and only once the work proves slow."""
    return iter(tqdm(items, doing, unit=" videos", delay=2, leave=False, disable=None))
