"""Files that appear whole or not at all."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias, TypeVar

PathLike: TypeAlias = str | os.PathLike[str]
T = TypeVar("T", bound=PathLike)


def listed(given: T | Iterable[T]) -> list[T]:
    """One name or path, or several."""
    return [given] if isinstance(given, str | os.PathLike) else list(given)  # type: ignore[list-item, arg-type]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which is renamed to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
