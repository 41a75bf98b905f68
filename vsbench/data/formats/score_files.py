"""Scores that other programs wrote: JSON, npz or HDF5."""

import json
import logging
import os
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from vsbench._util.arrays import as_scores
from vsbench._util.errors import DAMAGED_ARCHIVE, VsbenchError, about, some
from vsbench._util.files import PathLike
from vsbench._util.limits import check_limit
from vsbench.api.dataset import Dataset
from vsbench.data.formats.annotations import open_hdf5
from vsbench.data.formats.predictions import Predictions, unpack
from vsbench.data.names import VideoNames
from vsbench.data.written_splits import split_key
from vsbench.evaluation.keyshots import align

log = logging.getLogger("vsbench")
SCORE_KEYS = ("importance_scores", "machine_scores", "scores", "score", "predictions", "pred")
LARGEST_JSON = 2**30


def _scores_in(entry: Any) -> Any:
    if isinstance(entry, Mapping):
        key = next((key for key in SCORE_KEYS if key in entry), None)
        if key is None:
            raise VsbenchError(f"it has none of the keys {some(SCORE_KEYS)}")
        entry = entry[key]
    if isinstance(entry, h5py.Dataset):
        check_limit("values in one array", entry.size or 0)
        return entry[()]
    return entry


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise VsbenchError(f"{key} is there twice")
        found[key] = value
    return found


def read_scores(source: PathLike | Mapping[str, Any], dataset: Dataset) -> Predictions:
    """Checked scores, per step or per frame, by video id and in the dataset's order."""
    if not isinstance(source, str | os.PathLike):
        return _checked(source.items(), dataset)
    path = Path(source)
    with about(path, RecursionError, *DAMAGED_ARCHIVE):
        if not path.is_file():
            raise VsbenchError("no such file")
        if path.suffix.lower() in (".h5", ".hdf5", ".hdf"):
            with open_hdf5(path) as file:
                return _checked(file.items(), dataset)
        if path.suffix.lower() == ".npz":
            if not zipfile.is_zipfile(path):
                raise VsbenchError("it is truncated, or not an npz file")
            with np.load(path, allow_pickle=False) as stored:
                ours = set(stored) == {"ids", "lengths", "scores"}
                return _checked((unpack(stored) if ours else stored).items(), dataset)
        if path.stat().st_size > LARGEST_JSON:
            raise VsbenchError("a JSON file may have up to 1 GB; use npz or HDF5")
        with about("it is not valid JSON (other formats need .npz or .h5)", ValueError):
            content = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
        if not isinstance(content, dict):
            raise VsbenchError('it must hold one object, like {"video_1": [0.2, 0.7]}')
        return _checked(content.items(), dataset)


def _checked(entries: Iterable[tuple[str, Any]], dataset: Dataset) -> Predictions:
    names, found = VideoNames(dataset), {}
    for name, entry in entries:
        id = names.find(str(name), split_key(str(name))[1])
        if id in dataset.missing:
            log.warning("%s has no %s: its scores are left out.", dataset.name, id)
            continue
        with about(name):
            if id in found:
                raise VsbenchError(f"{id} is there twice")
            found[id], _ = align(as_scores(_scores_in(entry)), dataset.timeline(id))
    if not found:
        raise VsbenchError(f"there are no scores for any video of {dataset.name}")
    return Predictions({id: found[id] for id in dataset.ids if id in found})
