"""What the harness offers a method while it trains and scores."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, SupportsFloat

import numpy as np

from vsbench._util.errors import VsbenchError


class Context(ABC):
    device: str
    """A torch device, such as "cpu" or "cuda:0"."""
    checkpoint: str | None = None
    """In `fit`, the rule that the method declares for its reported epoch."""
    rng: np.random.Generator
    """Seeded from the seed and the fold in `fit`, and from those and the video in `score`."""

    @abstractmethod
    def log(self, **scalars: SupportsFloat) -> None:
        """Add to the history, which keeps each name's mean per epoch. Tensors are not synced."""

    @abstractmethod
    def epochs(self, n: int, **state: Any) -> Iterator[int]:
        """Count epochs, saving `state` and the random state after each and resuming from there.

        Name everything that the loop changes: objects with `state_dict` (networks, optimizers),
        and tensors, arrays, dicts or lists that it changes in place.
        """

    def updates(self, n: int) -> Iterator[int]:
        """Count the updates of a long epoch, saving its `state` each minute and resuming there."""
        return iter(range(n))

    def validate(self, metric: str | None = None) -> float:
        """A metric of the method, as it is now, on the validation videos. It is also logged.

        By default it is the dataset's main one. It leaves the networks' modes and the random state
        as they were.
        """
        raise VsbenchError(
            "ctx.validate needs validation videos: call it in the fit of a SupervisedMethod whose "
            "validation_share is above 0, on a fold with two or more training videos"
        )
