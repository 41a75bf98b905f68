"""Folders with one file of features per video."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vsbench._util.arrays import Array, integers, numbers
from vsbench._util.errors import VsbenchError
from vsbench._util.files import files_in
from vsbench.data.formats.containers import ARRAY_FORMATS, load, opened, shape_of

SPARE_ROWS = 2
"""How many samples extractors disagree about at a video's end."""
TIMING = ("picks", "n_frames")


@dataclass(frozen=True)
class FeatureFile:
    rows: Array
    picks: Array | None = None
    n_frames: int | None = None


def feature_files(folder: Path) -> dict[str, Path]:
    """Each NAME.npy or NAME_features.npy, or file of another format of arrays, by its name."""
    found: dict[str, Path] = {}
    for path in files_in(folder, ARRAY_FORMATS):
        name = path.stem.removesuffix("_features")
        if found.setdefault(name, path) != path:
            raise VsbenchError(f"{found[name]} and {path} are both features of {name}")
    return found


def read_features(path: Path) -> FeatureFile:
    with opened(path) as content:
        members = content if isinstance(content, Mapping) else {"features": content}
        names = ["features"] if "features" in members else [n for n in members if n not in TIMING]
        if len(names) != 1:
            raise VsbenchError("it has several arrays or none, and none is named features")
        if len(shape := shape_of(members[names[0]])) < 2:
            raise VsbenchError(f"its features have shape {shape}, not (steps, width)")
        rows = load(members[names[0]], "steps", "feature dimensions")
        picks, n_frames = (
            integers(name, load(members[name]), ndim) if name in members else None
            for name, ndim in zip(TIMING, (1, 0), strict=True)
        )
        features = numbers("features", rows, 2, np.float32)
        return FeatureFile(features, picks, None if n_frames is None else int(n_frames))
