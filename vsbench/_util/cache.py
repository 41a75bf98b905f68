"""A folder of arrays that can be computed again, and so may be lost, damaged or read-only."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vsbench._util.arrays import Array
from vsbench._util.digest import digest
from vsbench._util.errors import DAMAGED_ARCHIVE
from vsbench._util.files import atomic


@dataclass(frozen=True)
class Cache:
    """Entries are npz files, whose checksums tell a damaged one. No folder keeps nothing."""

    folder: Path | None = None

    @property
    def is_open(self) -> bool:
        """It never makes the folder above it, so that a refused command leaves nothing."""
        return bool(self.folder and self.folder.parent.exists())

    def load(self, key: object) -> dict[str, Array] | None:
        if self.folder:
            with contextlib.suppress(*DAMAGED_ARCHIVE):
                return read_arrays(self.folder / f"{digest(key)}.npz")
        return None

    def save(self, key: object, arrays: dict[str, Array]) -> None:
        if self.folder and self.is_open:
            with contextlib.suppress(OSError), atomic(self.folder / f"{digest(key)}.npz") as file:
                np.savez(file, **arrays)  # type: ignore[arg-type]


def read_arrays(path: Path) -> dict[str, Array]:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
        return dict(stored)
