"""The standard HDF5 layout: one group per video."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from vsbench._util.arrays import Array, numbers
from vsbench._util.errors import VsbenchError, about
from vsbench._util.files import file_stamp
from vsbench._util.limits import check_limit
from vsbench.api.dataset import Dataset
from vsbench.api.video import DETAILS, FEATURES, Inputs, Labels, Timeline, Video
from vsbench.data import collections
from vsbench.data.downloads import SOURCES, fetch
from vsbench.data.formats.annotations import TvsumVideo, open_hdf5, read_tvsum
from vsbench.data.formats.hdf5_group import VideoGroup, as_text, space_key, stream_key
from vsbench.evaluation.keyshots import graded

TVSUM_ANNOTATIONS = "tvsum/ydata-tvsum50.mat"
SHOT_KEYS = {"change_points", "n_frame_per_seg"}


def standard_file(collection: str) -> str:
    return f"eccv16_dataset_{collection}_google_pool5.h5"


def natural(id: str) -> list[Any]:
    """A sort key that puts video_2 before video_10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", id))] + [id]


class Hdf5Dataset(Dataset):
    """A file in the standard layout, read one video at a time."""

    _file: h5py.File | None = None
    _links_out = False

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.stem

    def open(self) -> None:
        self._location = self.path.resolve()
        with self.held() as file, about(self.path, OSError, RuntimeError, KeyError, ValueError):
            check_limit("videos", len(file))
            self.ids = sorted(self._groups(file), key=natural)
            if not self.ids:
                raise VsbenchError("it has no videos: the layout is one group per video")
            self._attributes = {key: as_text(file.attrs[key]) for key in file.attrs if _ours(key)}
            self.feature_space = self._attributes.get("feature_space")
            self.synthetic = bool(file.attrs.get("synthetic", False))
            self.has_features = any(FEATURES in file[id] for id in self.ids)
            if splits := self._attributes.get("splits"):
                with about("its attribute splits is not valid JSON", ValueError):
                    self.default_splits = json.loads(splits) if splits[0] in "[{" else splits
        collection = collections.recognise((id, self.timeline(id).n_frames) for id in self.ids)
        for name in collections.NAMES:
            if SOURCES[standard_file(name)].matches(self.path):
                collection, self.feature_space = name, collections.GOOGLENET_SPACE
        if collection:
            collections.adopt(self, collection)

    def _groups(self, file: h5py.File) -> Iterator[str]:
        links: dict[bytes, int] = {}
        file.id.links.iterate(lambda name, info: links.update({name: info.type}), info=True)
        self._links_out = h5py.h5l.TYPE_EXTERNAL in links.values()
        for name in links:
            if h5py.h5g.get_objinfo(file.id, name).type == h5py.h5g.GROUP:
                yield name.decode()

    def stamp(self) -> str | None:
        """None once it has read an array that lies in another file."""
        with about(self.path, OSError):
            return None if self._links_out else file_stamp(self._location)

    @contextmanager
    def held(self) -> Iterator[h5py.File]:
        """Else it is opened for each read: while it is open, other code cannot rewrite it."""
        if self._file is not None:
            yield self._file
            return
        with about(self.path):
            self._file = open_hdf5(self._location)
        try:
            yield self._file
        finally:
            self._file.close()
            self._file = None

    @contextmanager
    def _reading(self, id: str) -> Iterator[VideoGroup]:
        with self.held() as file, about(f"{self.path}: {id}", OSError, RuntimeError, KeyError):
            group = VideoGroup(h5py.Group(h5py.h5g.open(file.id, id.encode())))
            yield group
            self._links_out = self._links_out or group.links_out

    def timeline(self, id: str) -> Timeline:
        with self._reading(id) as group:
            return group.timeline(id)

    def stream_spaces(self) -> Mapping[str, str | None]:
        with self._reading(self.ids[0]) as group:
            names = dict.fromkeys([FEATURES] * self.has_features + group.stream_names())
        known = self._attributes | {space_key(FEATURES): self.feature_space}
        return {name: known.get(space_key(name)) for name in names}

    def video(self, id: str) -> Video:
        with self.held():
            with self._reading(id) as group:
                further = tuple(name for name in group.stream_names() if name != FEATURES)
            return self.select(id, Inputs(streams=further, details=DETAILS))

    def select(self, id: str, inputs: Inputs) -> Video:
        with self._reading(id) as group:
            features, timeline = group.stream(inputs.features), group.timeline(id)
            member = collections.members(self.collection).get(id)
            details: dict[str, Any] = {}
            if "title" in inputs.details:
                details["title"] = group.text("video_name") or (member and member.title)
            if "query" in inputs.details:
                details["query"] = group.text("query")
            if "times" in inputs.details:
                details["times"] = self._step_times(group, timeline, member.fps if member else 0)
            streams = {name: group.stream(name) for name in inputs.streams}
            return Video(**vars(timeline), features=features, streams=streams, **details)

    def _step_times(self, group: VideoGroup, timeline: Timeline, known: float) -> Array | None:
        if "frame_times" in group.keys:
            times = numbers("frame_times", group.read("frame_times"), 1)
            if len(times) < timeline.n_frames:
                raise VsbenchError(
                    f"it has {len(times)} frame_times for {timeline.n_frames} frames"
                )
            return np.asarray(times[timeline.picks])
        with about("fps", ValueError):
            fps = float(group.text("fps") or self._attributes.get("fps") or known)
        return timeline.picks / fps if fps > 0 else None

    def labels(self, id: str) -> Labels | None:
        joined = self._tvsum if self.collection == "tvsum" and not self._has_grades(id) else {}
        with self._reading(id) as group:
            summaries = group.read("user_summary")
            scores = joined[id].scores if joined else group.read("user_scores")
            importance = group.read("gtscore") if scores is None else None
            summary = None
            if summaries is None and scores is None and group.keys & SHOT_KEYS:
                summary = group.read("gt_summary" if "gt_summary" in group.keys else "gtsummary")
            if all(given is None for given in (summaries, scores, importance, summary)):
                return None
            timeline = group.timeline(id)
            if summaries is None and scores is not None:
                return graded(timeline, scores)
            return Labels.of(
                timeline, summaries=summaries, scores=scores, importance=importance, summary=summary
            )

    def group(self, id: str) -> str | None:
        with self._reading(id) as group:
            return group.text("group")

    def frame_times(self, id: str) -> Array | None:
        with self._reading(id) as group:
            stored = group.read("frame_times")
            return None if stored is None else numbers("frame_times", stored, 1)

    def _has_grades(self, id: str) -> bool:
        with self._reading(id) as group:
            return "user_scores" in group.keys

    @cached_property
    def _tvsum(self) -> dict[str, TvsumVideo]:
        advice = f"It holds each annotator's scores, which {self.path.name} lacks."
        return read_tvsum(fetch(TVSUM_ANNOTATIONS, advice))

    def titles(self, id: str) -> Sequence[str]:
        with self._reading(id) as group:
            names = [group.text("video_name"), as_text(group.group.attrs.get("file"))]
        if member := collections.members(self.collection).get(id):
            names.append(member.title)
        return list(dict.fromkeys(filter(None, names)))


def _ours(attribute: str) -> bool:
    return attribute.partition("/")[0] in ("feature_space", "splits", "fps")


def write_video(
    file: h5py.File,
    video: Video,
    labels: Labels | None = None,
    title: str | None = None,
    times: Array | None = None,
) -> h5py.Group:
    group = file.create_group(video.id)
    group.update(features=video.features, picks=video.picks)
    group.update({stream_key(name): rows for name, rows in video.streams.items()})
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
