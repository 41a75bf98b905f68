"""The interface of a sentence encoder."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from vsbench._util.arrays import Array


class TextEncoder(ABC):
    name: str
    description: str = ""
    model: str
    """Names its weights and pooling. It keys the cache: change it whenever the rows would."""
    width: int

    @abstractmethod
    def load(self, device: str) -> Callable[[Sequence[str]], Array]:
        """A function from texts to a row for each. Called only when the cache lacks some text."""
