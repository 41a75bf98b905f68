"""The interface of a dataset."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal

from vsbench.api.errors import VsbenchError, unknown
from vsbench.api.video import Labels, Timeline, Video


class Dataset(ABC):
    """Videos that load one at a time. Creating one must be cheap: do the reading in `open`."""

    name: str
    description: str = ""
    ids: Sequence[str] = ()
    reduction: Literal["mean", "max"] = "mean"
    """How F-measure is reduced over annotators unless the protocol says otherwise."""
    feature_space: str | None = None
    """The model, preprocessing and sampling behind the features, if known."""
    collection: str | None = None
    """The public video collection that the ids refer to, such as "summe"."""
    missing: Sequence[str] = ()
    """Videos of that collection which this dataset is known to lack."""
    synthetic: bool = False
    has_features: bool = True
    """False for labels alone, which can score predictions but not make them."""

    def open(self) -> None:  # noqa: B027
        """Called once before any use: download, read an index, and set `ids`."""

    @abstractmethod
    def video(self, id: str) -> Video: ...

    def labels(self, id: str) -> Labels | None:
        return None

    def check_id(self, id: str) -> None:
        if id in self.missing:
            raise VsbenchError(f"{self.name} has no {id}")
        if id not in self.ids:
            raise unknown(f"{self.name} video id", id, self.ids)

    def timeline(self, id: str) -> Timeline:
        """Override this if it can be had without loading the features."""
        return self.video(id)

    def titles(self, id: str) -> Sequence[str]:
        """Other names that the video goes by."""
        return ()
