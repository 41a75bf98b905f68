"""One video's group of the standard HDF5 layout."""

from typing import Any

import h5py
import numpy as np

from vsbench._util.arrays import Array, integers
from vsbench._util.errors import VsbenchError
from vsbench._util.limits import check_limit
from vsbench.api.video import FEATURES, FRAME_SLACK, Timeline, shots_between
from vsbench.data.formats.containers import check_shape

LONGEST_LAST_STEP = 4  # times any other


def stream_key(name: str) -> str:
    return name if name == FEATURES else f"streams/{name}"


def space_key(name: str) -> str:
    """The file's attribute that holds a stream's feature space."""
    return "feature_space" if name == FEATURES else f"feature_space/{name}"


def as_text(stored: Any) -> str | None:
    value = next(iter(np.ravel(stored).tolist()), None)
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    return None if text in (None, "") else str(text)


def _lies_elsewhere(stored: h5py.h5d.DatasetID, group: h5py.Group) -> bool:
    if stored.fileno != group.id.fileno:
        return True
    if stored.get_offset() is not None:  # a plain block of this file
        return False
    layout = stored.get_create_plist()
    return bool(layout.get_layout() == h5py.h5d.VIRTUAL or layout.get_external_count())


class VideoGroup:
    """One video's arrays. Keys that follow from the others may be absent."""

    def __init__(self, group: h5py.Group) -> None:
        self.group, self.keys, self.links_out = group, set[str](), False
        self._timelines: dict[bool, Timeline] = {}
        group.id.links.iterate(lambda key: self.keys.add(key.decode(errors="replace")))

    def shape(self, key: str) -> tuple[int, ...]:
        if key not in self.keys:
            raise VsbenchError(f"the key {key} is missing")
        return tuple(getattr(self.group[key], "shape", None) or ())

    def read(self, key: str, *axes: str) -> Any:
        """`axes` name the limits that its shape must keep."""
        if key not in self.keys and not ("/" in key and key in self.group):
            return None
        # h5py's low level: its Dataset objects cost several times a small array's reading.
        stored = h5py.h5o.open(self.group.id, key.encode())
        if not isinstance(stored, h5py.h5d.DatasetID) or (shape := stored.shape) is None:
            raise VsbenchError(f"{key} is not an array")
        check_shape(tuple(sorted(shape)) if "annotators" in axes else shape, *axes)
        self.links_out = self.links_out or _lies_elsewhere(stored, self.group)
        array = np.empty(shape, stored.dtype)
        stored.read(h5py.h5s.ALL, h5py.h5s.ALL, array)
        return array

    def text(self, key: str) -> str | None:
        """An array of one text or number, or an attribute."""
        return as_text(self.read(key) if key in self.keys else self.group.attrs.get(key))

    def stream(self, name: str) -> Any:
        if (rows := self.read(stream_key(name), "steps", "feature dimensions")) is None:
            use = ", so it serves for `evaluate` only" if name == FEATURES else ""
            raise VsbenchError(f"the key {stream_key(name)} is missing{use}")
        return rows

    def stream_names(self) -> list[str]:
        further = self.group["streams"] if "streams" in self.keys else None
        names = [name for name in further if name] if isinstance(further, h5py.Group) else []
        return [FEATURES] * (FEATURES in self.keys) + [name for name in names if name != FEATURES]

    def whole(self, key: str, ndim: int, *axes: str) -> Array | None:
        return integers(key, self.read(key, *axes), ndim) if key in self.keys else None

    def by_annotator(self, key: str) -> Any:
        return self.read(key, "annotators", "frames")

    def shots(self, n_frames: int | None) -> Array | None:
        pairs, lengths = (
            self.whole("change_points", 2, "shots", "shots"),
            self.whole("n_frame_per_seg", 1, "shots"),
        )
        if pairs is None:
            return None if lengths is None else shots_between(np.cumsum(np.append(0, lengths)))
        if pairs.shape[1] != 2 or not len(pairs):
            raise VsbenchError(f"change_points must be pairs of frames, not of shape {pairs.shape}")
        half_open = (
            (pairs[1:, 0] == pairs[:-1, 1]).all() if len(pairs) > 1 else pairs[0, 1] == n_frames
        )
        shots = pairs if half_open else pairs + np.array([0, 1])
        if lengths is not None:
            # Some generators write last minus first, and some end a frame early or late.
            short = np.diff(shots).ravel() - lengths if len(lengths) == len(shots) else None
            if (
                short is None
                or set(short[:-1].tolist()) - {0} not in (set(), {1})
                or abs(short[-1]) > 2
            ):
                raise VsbenchError("n_frame_per_seg disagrees with change_points")
        return shots

    def timeline(self, id: str, labelled: bool = True) -> Timeline:
        if labelled not in self._timelines:
            self._timelines[labelled] = self._read_timeline(id, labelled)
        return self._timelines[labelled]

    def _read_timeline(self, id: str, labelled: bool) -> Timeline:
        stated, picks = self.whole("n_frames", 0), self.whole("picks", 1, "steps")
        shots = self.shots(None if stated is None else int(stated))
        if shots is None and labelled and self.keys & {"user_summary", "user_scores"}:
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
        shots = fit_shots(shots, n_frames)
        picks = regular_picks(steps, n_frames) if picks is None else picks
        check_limit("frames", n_frames)
        _check_reach(picks, n_frames)
        if (n_steps := self.whole("n_steps", 0)) is not None and n_steps != len(picks):
            raise VsbenchError(f"n_steps is {n_steps}, but there are {len(picks)} picks")
        return Timeline(id=id, n_frames=n_frames, picks=picks, shots=shots)


def fit_shots(shots: Array, n_frames: int) -> Array:
    """Ending at the last frame, if they miss it by no more than decoders do."""
    if abs(shots[-1, 1] - n_frames) <= FRAME_SLACK and shots[0, 0] < n_frames:
        shots = shots[shots[:, 0] < n_frames]
        shots[-1, 1] = n_frames
    return shots


def _check_reach(picks: Array, n_frames: int) -> None:
    rest = n_frames - picks.max(initial=0)
    if len(picks) > 1 and rest > max(n_frames / 4, LONGEST_LAST_STEP * np.diff(picks).max()):
        raise VsbenchError(
            f"its picks end at {picks.max()} of {n_frames} frames. They are the steps' frame "
            "numbers, such as 0, 15, 30"
        )


def regular_picks(steps: int, n_frames: int, why: str = "the key picks is missing") -> Array:
    """Picks follow from the lengths only if exactly one stride gives that many steps."""
    stride = -(-n_frames // max(steps, 1))
    if -(-n_frames // stride) != steps or (steps > 1 and -(-n_frames // (stride + 1)) == steps):
        raise VsbenchError(f"{why}, and no one stride gives {steps} steps in {n_frames} frames")
    return np.arange(0, n_frames, stride)
