"""Folders with one file of features per video."""

import zipfile
from pathlib import Path

import numpy as np

from vsbench._util.arrays import Array, numbers
from vsbench._util.errors import VsbenchError, about
from vsbench._util.limits import check_limit


def feature_files(folder: Path) -> dict[str, Path]:
    """Each NAME.npy, NAME_features.npy or NAME.npz by its name."""
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in (".npy", ".npz") and not path.name.startswith("."):
            name = path.stem.removesuffix("_features")
            if found.setdefault(name, path) != path:
                raise VsbenchError(f"{found[name]} and {path} are both features of {name}")
    if not found:
        raise VsbenchError(f"{folder} has no .npy or .npz files")
    return found


def read_features(path: Path) -> Array:
    with about(path, OSError, ValueError, EOFError, zipfile.BadZipFile):
        stored = np.load(path, mmap_mode="r", allow_pickle=False)
        if not isinstance(stored, np.ndarray):
            with stored:
                if "features" not in stored and len(stored) != 1:
                    raise VsbenchError("it has several arrays, and none is named features")
                stored = stored["features" if "features" in stored else stored.files[0]]
        check_limit("values in one array", stored.size)
        return numbers("features", np.array(stored), 2, np.float32)
