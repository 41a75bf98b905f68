"""The datasets that vsbench knows by name."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from vsbench._util.arrays import Array
from vsbench.api.dataset import Dataset
from vsbench.api.hooks import hookimpl
from vsbench.api.video import FEATURES, Labels, Timeline, Video
from vsbench.data import collections
from vsbench.data.demo import Demo
from vsbench.data.downloads import SOURCES, fetch
from vsbench.data.formats import annotations
from vsbench.data.formats.feature_files import read_features
from vsbench.data.formats.hdf5 import TVSUM_ANNOTATIONS, Hdf5Dataset, standard_file
from vsbench.evaluation.keyshots import graded


class GoogLeNetSet(Hdf5Dataset):
    """One of the standard files of Zhang et al., ECCV 2016."""

    collection: str
    pinned = True

    def __init__(self, collection: str) -> None:
        self.name = self.collection = collection
        self.feature_space = collections.GOOGLENET_SPACE
        use = "" if collection in collections.REDUCTIONS else ", for training only"
        self.description = f"{collections.NAMES[collection]}, the standard GoogLeNet features{use}"

    def open(self) -> None:
        advice = (
            f"Or use {self.name}-resnet18, whose features, and so whose results, are different."
            if self.name in collections.REDUCTIONS
            else ""
        )
        self.path = fetch(standard_file(self.name), advice)
        super().open()


class ResNetSet(Dataset):
    """A collection's own annotations with the standard shots and a folder of features."""

    collection: str
    feature_space = collections.RESNET18_SPACE
    pinned = True
    STRIDE = 30

    def open(self) -> None:
        self._members = collections.members(self.collection)
        self.ids = [id for id in self._members if self._feature_file(id) in SOURCES]
        collections.adopt(self, self.collection)
        self._labels: dict[str, Labels] = {}

    @property
    @abstractmethod
    def shots(self) -> dict[str, Array]: ...

    @abstractmethod
    def _read_labels(self, timeline: Timeline) -> Labels: ...

    def _feature_file(self, id: str) -> str:
        return f"{self.collection}/resnet18/{self._members[id].title}_features.npy"

    def timeline(self, id: str) -> Timeline:
        self.check_id(id)
        n_frames = self._members[id].n_frames
        picks = np.arange(0, n_frames, self.STRIDE)
        return Timeline(id=id, n_frames=n_frames, picks=picks, shots=self.shots[id])

    def video(self, id: str) -> Video:
        timeline = self.timeline(id)
        return Video(
            **vars(timeline),
            features=read_features(fetch(self._feature_file(id))),
            title=self.titles(id)[-1],
            times=timeline.picks / self._members[id].fps,
        )

    def stream_spaces(self) -> Mapping[str, str | None]:
        return {FEATURES: self.feature_space}

    def labels(self, id: str) -> Labels:
        if id not in self._labels:
            self._labels[id] = self._read_labels(self.timeline(id))
        return self._labels[id]

    def titles(self, id: str) -> Sequence[str]:
        return [self._members[id].title]


class SummeResNet(ResNetSet):
    name, collection = "summe-resnet18", "summe"
    description = "SumMe, ResNet-18 features: 24 of its 25 videos"

    @cached_property
    def shots(self) -> dict[str, Array]:
        files = (file for file in SOURCES if file.startswith("summe/shots/"))
        return annotations.read_shot_lengths(map(fetch, files))

    def _read_labels(self, timeline: Timeline) -> Labels:
        path = fetch(f"summe/GT/{self._members[timeline.id].title}.mat")
        return Labels.of(timeline, summaries=annotations.read_summe(path))


class TvsumResNet(ResNetSet):
    name, collection = "tvsum-resnet18", "tvsum"
    description = "TVSum, ResNet-18 features"

    @cached_property
    def shots(self) -> dict[str, Array]:
        return annotations.read_tvsum_shots(fetch("tvsum/shot_TVSum.mat"))

    @cached_property
    def _annotations(self) -> dict[str, annotations.TvsumVideo]:
        return annotations.read_tvsum(fetch(TVSUM_ANNOTATIONS))

    def _read_labels(self, timeline: Timeline) -> Labels:
        return graded(timeline, self._annotations[timeline.id].scores)

    def titles(self, id: str) -> Sequence[str]:
        return [*super().titles(id), self._annotations[id].title]


def standard_shots(collection: str) -> dict[str, Array]:
    return (SummeResNet if collection == "summe" else TvsumResNet)().shots


@hookimpl
def vsbench_datasets() -> list[Dataset]:
    return [*map(GoogLeNetSet, collections.NAMES), SummeResNet(), TvsumResNet(), Demo()]
