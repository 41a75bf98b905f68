"""The standard HDF5 layout: one group per video."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from vsbench.api.arrays import Array, integers, numbers
from vsbench.api.dataset import Dataset
from vsbench.api.errors import VsbenchError, about
from vsbench.api.limits import check_limit
from vsbench.api.video import Labels, Timeline, Video, shots_between
from vsbench.data import collections
from vsbench.data.annotations import TvsumVideo, open_hdf5, read_tvsum
from vsbench.data.downloads import SOURCES, fetch
from vsbench.evaluation.keyshots import reference_summaries

TVSUM_ANNOTATIONS = "tvsum/ydata-tvsum50.mat"


def standard_file(collection: str) -> str:
    return f"eccv16_dataset_{collection}_google_pool5.h5"


def natural(id: str) -> list[Any]:
    """A sort key that puts video_2 before video_10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", id))] + [id]


class _Group:
    """One video's arrays. Keys that follow from the others may be absent."""

    def __init__(self, group: h5py.Group) -> None:
        self.group, self.keys = group, set[str]()
        group.id.links.iterate(lambda key: self.keys.add(key.decode(errors="replace")))

    def shape(self, key: str) -> tuple[int, ...]:
        if key not in self.keys:
            raise VsbenchError(f"the key {key} is missing")
        return tuple(getattr(self.group[key], "shape", None) or ())

    def read(self, key: str) -> Any:
        if key not in self.keys:
            return None
        # h5py's low level: its Dataset objects cost several times a small array's reading.
        stored = h5py.h5o.open(self.group.id, key.encode())
        if not isinstance(stored, h5py.h5d.DatasetID) or (shape := stored.shape) is None:
            raise VsbenchError(f"{key} is not an array")
        check_limit("values in one array", math.prod(shape))
        array = np.empty(shape, stored.dtype)
        stored.read(h5py.h5s.ALL, h5py.h5s.ALL, array)
        return array

    def whole(self, key: str, ndim: int) -> Array | None:
        return integers(key, self.read(key), ndim) if key in self.keys else None

    def shots(self, n_frames: int | None) -> Array | None:
        pairs, lengths = self.whole("change_points", 2), self.whole("n_frame_per_seg", 1)
        if pairs is None:
            return None if lengths is None else shots_between(np.cumsum(np.append(0, lengths)))
        if pairs.shape[1] != 2 or not len(pairs):
            raise VsbenchError(f"change_points must be pairs of frames, not of shape {pairs.shape}")
        half_open = (
            (pairs[1:, 0] == pairs[:-1, 1]).all() if len(pairs) > 1 else pairs[0, 1] == n_frames
        )
        shots = pairs if half_open else pairs + np.array([0, 1])
        if lengths is not None and not np.array_equal(lengths, np.diff(shots).ravel()):
            raise VsbenchError("n_frame_per_seg disagrees with change_points")
        return shots

    def timeline(self, id: str) -> Timeline:
        stated, picks = self.whole("n_frames", 0), self.whole("picks", 1)
        shots = self.shots(None if stated is None else int(stated))
        if shots is None and self.keys & {"user_summary", "user_scores"}:
            raise VsbenchError("the key change_points is missing")
        if picks is None:
            if "features" not in self.keys:
                raise VsbenchError("the keys picks and features are missing")
            steps = next(iter(self.shape("features")[-2:]), 0)
            check_limit("steps", steps)
        if shots is None:  # training-only, as OVP and YouTube are
            picks = np.arange(steps) if picks is None else picks
            n_frames = picks.max(initial=0) + 1 if stated is None else stated
            return Timeline(id=id, n_frames=int(n_frames), picks=picks)
        n_frames = int(shots[-1, 1] if stated is None else stated)
        picks = regular_picks(steps, n_frames) if picks is None else picks
        if (n_steps := self.whole("n_steps", 0)) is not None and n_steps != len(picks):
            raise VsbenchError(f"n_steps is {n_steps}, but there are {len(picks)} picks")
        return Timeline(id=id, n_frames=n_frames, picks=picks, shots=shots)


def regular_picks(steps: int, n_frames: int, why: str = "the key picks is missing") -> Array:
    """Picks follow from the lengths only if exactly one stride gives that many steps."""
    stride = -(-n_frames // max(steps, 1))
    if -(-n_frames // stride) != steps or (steps > 1 and -(-n_frames // (stride + 1)) == steps):
        raise VsbenchError(f"{why}, and no one stride gives {steps} steps in {n_frames} frames")
    return np.arange(0, n_frames, stride)


class Hdf5Dataset(Dataset):
    """A file in the standard layout, read one video at a time."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.stem

    def open(self) -> None:
        with about(self.path, OSError, RuntimeError, KeyError), open_hdf5(self.path) as file:
            check_limit("videos", len(file))
            groups = (id for id in file if file.get(id, getclass=True) is h5py.Group)
            self.ids = sorted(groups, key=natural)
            if not self.ids:
                raise VsbenchError("it has no videos: the layout is one group per video")
            space = file.attrs.get("feature_space")
            self.feature_space = space.decode() if isinstance(space, bytes) else space
            self.synthetic = bool(file.attrs.get("synthetic", False))
            self.has_features = any("features" in file[id] for id in self.ids)
        self._location = self.path.resolve()
        collection = collections.recognise((id, self.timeline(id).n_frames) for id in self.ids)
        for name in collections.NAMES:
            if SOURCES[standard_file(name)].matches(self.path):
                collection, self.feature_space = name, collections.GOOGLENET_SPACE
        if collection:
            collections.adopt(self, collection)

    @contextmanager
    def _reading(self, id: str) -> Iterator[_Group]:
        # Opened for each read: while it is open, the user's own code cannot open or rewrite it.
        with (
            about(f"{self.path}: {id}", OSError, RuntimeError, KeyError),
            open_hdf5(self._location) as file,
        ):
            yield _Group(file[id])

    def timeline(self, id: str) -> Timeline:
        with self._reading(id) as group:
            return group.timeline(id)

    def video(self, id: str) -> Video:
        with self._reading(id) as group:
            if "features" not in group.keys:
                raise VsbenchError("the key features is missing, so it serves for `evaluate` only")
            return Video(**vars(group.timeline(id)), features=group.read("features"))

    def labels(self, id: str) -> Labels | None:
        joined = self._tvsum if self.collection == "tvsum" and not self._has_grades(id) else {}
        with self._reading(id) as group:
            summaries, scores = group.read("user_summary"), group.read("user_scores")
            scores = joined[id].scores if joined else scores
            importance = group.read("gtscore") if scores is None else None
            if summaries is None and scores is None and importance is None:
                return None
            timeline = group.timeline(id)
            if summaries is None and scores is not None:
                grades = Labels.of(timeline, scores=scores).scores
                summaries = reference_summaries(np.asarray(grades), timeline.shots)
            return Labels.of(timeline, summaries=summaries, scores=scores, importance=importance)

    def frame_times(self, id: str) -> Array | None:
        with self._reading(id) as group:
            return (
                numbers("frame_times", group.read("frame_times"), 1)
                if "frame_times" in group.keys
                else None
            )

    def _has_grades(self, id: str) -> bool:
        with self._reading(id) as group:
            return "user_scores" in group.keys

    @cached_property
    def _tvsum(self) -> dict[str, TvsumVideo]:
        advice = f"It holds each annotator's scores, which {self.path.name} lacks."
        return read_tvsum(fetch(TVSUM_ANNOTATIONS, advice))

    def titles(self, id: str) -> Sequence[str]:
        with self._reading(id) as group:
            stored = np.ravel(group.read("video_name"))[0] if "video_name" in group.keys else None
            names = [stored, group.group.attrs.get("file")]
        if member := collections.members(self.collection).get(id):
            names.append(member.title)
        texts = (
            name.decode(errors="replace") if isinstance(name, bytes) else name for name in names
        )
        return list(dict.fromkeys(text for text in texts if text and isinstance(text, str)))


def write_video(
    file: h5py.File,
    video: Video,
    labels: Labels | None = None,
    title: str | None = None,
    times: Array | None = None,
) -> h5py.Group:
    group = file.create_group(video.id)
    group.update(features=video.features, picks=video.picks)
    group.update(n_frames=video.n_frames, n_steps=len(video.picks))
    if len(video.shots):
        group["change_points"] = video.shots - np.array([0, 1])
        group["n_frame_per_seg"] = np.diff(video.shots).ravel()
    if title:
        group["video_name"] = title
    arrays = {"frame_times": times}
    if labels:
        summaries = None if labels.summaries is None else labels.summaries.astype(np.float32)
        arrays |= {
            "gtscore": labels.importance,
            "user_summary": summaries,
            "user_scores": labels.scores,
        }
    for key, array in arrays.items():
        if array is not None:
            group.create_dataset(key, data=array, compression="gzip", shuffle=True)
    return group
