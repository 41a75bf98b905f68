"""The interface of a feature extractor."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from vsbench._util.arrays import Array


@dataclass(frozen=True)
class Encoder:
    """A loaded network."""

    model: str
    """Names the network, its weights and its normalisation: part of the feature space."""
    size: tuple[int, int]
    """The height and width that frames are resized to, without cropping."""
    encode: Callable[[Array], Array]
    """From uint8 RGB frames (batch, height, width, 3) to features (batch, width)."""


class Extractor(ABC):
    name: str
    """A name that ends in ":" is a family, such as "timm:", and takes any model after it."""
    description: str = ""

    @abstractmethod
    def load(self, model: str, weights: Path | None, device: str) -> Encoder:
        """Load the weights from a file, or else their hub. `model` is what follows the ":"."""
