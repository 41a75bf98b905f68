"""One pass over a dataset, which checks every video and hashes the content."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from tqdm import tqdm

from vsbench.api.dataset import Dataset
from vsbench.api.digest import digest
from vsbench.api.errors import VsbenchError
from vsbench.api.video import Labels, Video

T = TypeVar("T")


def progress(items: Sequence[T], doing: str) -> Iterator[T]:
    """Shown only on a terminal, and only once the work proves slow."""
    return iter(tqdm(items, doing, unit=" videos", delay=2, leave=False, disable=None))


@dataclass
class Inventory:
    """Hashes are of the values, so a file's dtypes, compression and derived keys do not count."""

    timelines: str = ""
    features: str = ""
    labels: str = ""
    width: int = 0
    steps: dict[str, int] = field(default_factory=dict)
    without_shots: set[str] = field(default_factory=set)
    without_labels: set[str] = field(default_factory=set)
    without_summaries: set[str] = field(default_factory=set)


def take_inventory(dataset: Dataset, *, features: bool = True) -> Inventory:
    found = Inventory()
    for id in progress(dataset.ids, f"Checking {dataset.name}"):
        video = dataset.video(id) if features else dataset.timeline(id)
        if video.id != id or (features and not isinstance(video, Video)):
            raise VsbenchError(f"{dataset.name}: video({id!r}) must return a Video with that id")
        found.timelines = digest(found.timelines, id, video.n_frames, video.picks, video.shots)
        found.steps[id] = len(video.picks)
        if features and isinstance(video, Video):
            found.features = digest(found.features, video.features)
            width = video.features.shape[1]
            if found.width not in (0, width):
                raise VsbenchError(
                    f"{getattr(dataset, 'path', dataset.name)}: {id}: its features are {width} "
                    "wide, "
                    f"but those of {dataset.ids[0]} are {found.width}"
                )
            found.width = width
        labels = dataset.labels(id)
        found.labels = digest(found.labels, *_arrays(labels))
        if not len(video.shots):
            found.without_shots.add(id)
        if labels is None:
            found.without_labels.add(id)
        if labels is None or labels.summaries is None:
            found.without_summaries.add(id)
    return found


def _arrays(labels: Labels | None) -> Iterable[object]:
    return [None] if labels is None else [labels.importance, labels.summaries, labels.scores]
