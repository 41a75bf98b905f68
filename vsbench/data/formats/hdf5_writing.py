"""Writing the standard HDF5 layout, so that a failure or a kill leaves the earlier file alone."""

import io
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from filelock import FileLock

from vsbench._util.arrays import Array
from vsbench._util.files import unseen_until_whole
from vsbench.api.video import Labels, Video

LABEL_KEYS = ("user_summary", "user_scores", "gtscore", "gtsummary", "gt_summary")


class _Patient(io.FileIO):
    """Keeps a write's error for later: HDF5 cannot close a file after one, and then crashes."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return size or 0


def dataset_lock(path: Path) -> FileLock:
    """Held from reading a dataset to replacing it, so that two commands lose nothing."""
    real = path.resolve()
    return FileLock(real.with_name(f".{real.name}.lock"))


@contextmanager
def writing(path: Path, start_from: Path | None = None) -> Iterator[h5py.File]:
    """A new file, or a copy of `start_from`, that takes the place of `path` if all goes well."""
    with unseen_until_whole(path) as descriptor, _Patient(descriptor, "r+", False) as raw:
        try:
            if start_from:
                with start_from.open("rb") as source:
                    shutil.copyfileobj(source, raw)
            if not raw.error:
                with h5py.File(raw, "r+" if start_from else "w") as file:
                    yield file
        finally:
            if raw.error:  # whatever else went wrong followed from it
                raise OSError(raw.error.errno, raw.error.strerror, str(path))


def put(group: h5py.Group, arrays: Mapping[str, Any], compressed: bool = False) -> None:
    """Set these keys, or delete those that are None. A key's attributes stay."""
    for key, array in arrays.items():
        attributes = dict(group[key].attrs) if key in group else {}
        group.pop(key, None)
        if array is not None:
            packing = {"compression": "gzip", "shuffle": True} if compressed else {}
            group.create_dataset(key, data=array, **packing).attrs.update(attributes)


def put_shots(group: h5py.Group, shots: Array) -> None:
    pairs, lengths = shots - np.array([0, 1]), np.diff(shots).ravel()
    put(group, {"change_points": pairs, "n_frame_per_seg": lengths})


def put_labels(group: h5py.Group, labels: Labels) -> None:
    summaries = None if labels.summaries is None else labels.summaries.astype(np.float32)
    arrays = {"gtscore": labels.importance, "user_summary": summaries, "user_scores": labels.scores}
    put(group, dict.fromkeys(LABEL_KEYS) | arrays, compressed=True)


def write_video(
    file: h5py.File, video: Video, title: str, times: Array | None = None
) -> h5py.Group:
    group = file.create_group(video.id)
    group.update(features=video.features, picks=video.picks, video_name=title)
    group.update(n_frames=video.n_frames, n_steps=len(video.picks))
    put_shots(group, video.shots)
    put(group, {"frame_times": times}, compressed=True)
    return group
