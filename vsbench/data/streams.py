"""Adding a further stream to a dataset file, at the dataset's own steps."""

import logging
import re
from pathlib import Path

import h5py
import numpy as np

from vsbench._util.arrays import Array
from vsbench._util.errors import VsbenchError, about, some
from vsbench._util.progress import progress
from vsbench.api.video import FEATURES, Timeline
from vsbench.data.formats.feature_files import feature_files, read_features
from vsbench.data.formats.hdf5 import Hdf5Dataset
from vsbench.data.formats.hdf5_group import space_key, stream_key
from vsbench.data.names import VideoNames

log = logging.getLogger("vsbench")
SPARE_ROWS = 2  # extractors disagree about the last samples


def at_steps(rows: Array, timeline: Timeline, stride: int | None) -> Array:
    """For each step, the mean of the rows that start in it, or else the row that it starts in.

    Without a stride the rows are the steps' own if they are as many, and else lie evenly.
    """
    if stride is None and len(rows) == len(timeline.picks):
        return rows
    if stride and abs(timeline.n_frames / stride - len(rows)) > SPARE_ROWS + 1:
        frames = f"the video's {timeline.n_frames} frames"
        raise VsbenchError(f"{len(rows)} rows of {stride} frames do not match {frames}")
    starts = np.arange(len(rows)) * (stride or timeline.n_frames / len(rows))
    bounds = np.searchsorted(starts, timeline.step_bounds)
    counts, held = np.diff(bounds), np.searchsorted(starts, timeline.picks, side="right") - 1
    sampled = rows[held]
    for step in np.flatnonzero(counts):
        sampled[step] = rows[bounds[step] : bounds[step + 1]].mean(axis=0, dtype=np.float64)
    return np.asarray(sampled)


def add_stream(
    path: Path,
    shown: str,
    name: str,
    folder: Path,
    stride: int | None,
    space: str | None,
    replace: bool,
) -> None:
    """`path` is a working copy of the dataset that messages call `shown`."""
    if name == FEATURES or not re.fullmatch(r"\w[\w.-]*", name):
        raise VsbenchError(f"{name!r} cannot name a stream: use a word other than {FEATURES}")
    if not folder.is_dir():
        raise VsbenchError(f"{folder}: no such folder")
    dataset = Hdf5Dataset(path)
    dataset.open()
    dataset.name = shown
    if name in dataset.stream_spaces() and not replace:
        raise VsbenchError(f"{shown} has a stream {name}: add --replace to overwrite it")
    with dataset.held():
        files = _by_video(folder, dataset)
        timelines = list(map(dataset.timeline, dataset.ids))
    with h5py.File(path, "a", locking=False) as file:
        for timeline in progress(timelines, f"Adding {name}"):
            rows = read_features(files[timeline.id])
            with about(files[timeline.id]):
                if not rows.size:
                    raise VsbenchError("it is empty")
                file[timeline.id].pop(stream_key(name), None)
                file[timeline.id][stream_key(name)] = at_steps(rows, timeline, stride)
        file.attrs.pop(space_key(name), None)
        if space:
            file.attrs[space_key(name)] = space


def _by_video(folder: Path, dataset: Hdf5Dataset) -> dict[str, Path]:
    names, files, spare = VideoNames(dataset), dict[str, Path](), []
    for title, path in feature_files(folder).items():
        if not names.knows(title) or (id := names.find(title)) in dataset.missing:
            spare.append(path.name)
        elif files.setdefault(id, path) != path:
            raise VsbenchError(f"{files[id]} and {path} are both of {id}")
    if absent := [next(iter(dataset.titles(id)), id) for id in dataset.ids if id not in files]:
        raise VsbenchError(
            f"a stream needs every video, and {folder} has none for {some(absent, 3)}"
        )
    if spare:
        log.warning("%s has no video for %s.", dataset.name, some(spare, 3))
    return files
