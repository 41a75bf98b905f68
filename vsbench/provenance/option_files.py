"""The files and folders that a method's options name, such as weights."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from vsbench._util.digest import digest, file_sha256
from vsbench._util.files import file_stamp

WEIGHTS = (".bin", ".ckpt", ".npy", ".npz", ".onnx", ".pkl", ".pt", ".pth", ".safetensors")
LARGEST_HASHED = 2**31  # bytes of a folder; beyond it, sizes and dates must do


def _is_log(name: str) -> bool:
    return name.endswith(".log") or "tfevents" in name


def paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from paths_in(item)
    elif isinstance(value, str) and value and not _is_log(value):
        # os.path, since Path raises for text that cannot be a path.
        path = os.path.expanduser(value)  # noqa: PTH111
        if os.path.isfile(path) or os.path.isdir(path):  # noqa: PTH112, PTH113
            yield Path(path)


def content_of(path: Path, runs: Path) -> str:
    if not path.is_dir():
        return _stamped_hash(path, file_stamp(path))
    if runs.is_relative_to(path.resolve()):  # such as ".", where much else changes
        files = [file for file in path.iterdir() if file.suffix in WEIGHTS]
    else:
        files = [file for file in path.rglob("*") if not _is_log(file.name)]
    found = {file.relative_to(path).as_posix(): file for file in files if file.is_file()}
    found = {name: file for name, file in found.items() if "/." not in f"/{name}"}
    if sum(file.stat().st_size for file in found.values()) > LARGEST_HASHED:
        return digest({name: [f.stat().st_size, f.stat().st_mtime_ns] for name, f in found.items()})
    return digest({name: content_of(file, runs) for name, file in found.items()})


@lru_cache(4096)
def _stamped_hash(path: Path, stamp: str) -> str:
    return file_sha256(path)[:16]
