"""Which videos train and which are tested."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import pydantic

from vsbench.api.dataset import Dataset
from vsbench.api.digest import digest
from vsbench.api.errors import VsbenchError, about, counted, some, unknown
from vsbench.api.files import PathLike
from vsbench.data import collections
from vsbench.data.hdf5 import natural
from vsbench.data.names import VideoNames
from vsbench.data.split_files import WrittenFold, read_split_file

log = logging.getLogger("vsbench")
N_FOLDS = 5
NAMED_SPLITS = {
    "cv5": "Five folds that test every video once (the default)",
    "random5": "Five independent random 80/20 draws",
    "augmented": "cv5, also training on the other three standard collections",
    "transfer": "Train on the other three standard collections, test on every video",
}

Sibling = Callable[[str], Dataset]
"""Opens another collection's dataset that has the same feature space."""


class Fold(pydantic.BaseModel):
    train: list[str]
    test: list[str]
    extra: dict[str, list[str]] = {}
    """Further training videos, by the name of their dataset."""


class Splits(pydantic.BaseModel):
    name: str
    folds: list[Fold]

    @property
    def digest(self) -> str:
        return digest([fold.model_dump() for fold in self.folds])

    def coverage(self, n_videos: int) -> list[str]:
        """Says so if the folds do not test every video once."""
        times = Counter(id for fold in self.folds for id in fold.test)
        repeated, never = sum(count > 1 for count in times.values()), n_videos - len(times)
        faults = [f"{counted(repeated, 'video')} more than once"] if repeated else []
        faults += [f"{counted(never, 'video')} never"] if never else []
        return [f"The splits {self.name} test {' and '.join(faults)}."] if faults else []


def make_splits(spec: PathLike, dataset: Dataset, sibling: Sibling) -> Splits:
    if isinstance(spec, str) and spec in NAMED_SPLITS:
        with about(f"splits {spec}"):
            return Splits(name=spec, folds=_named(spec, dataset, sibling))
    path = Path(spec)
    if not path.is_file():
        if path.suffix or len(path.parts) > 1:
            raise VsbenchError(f"{path}: no such split file")
        raise unknown("splits", str(spec), NAMED_SPLITS)
    with about(path, ValueError, OSError):
        return Splits(name=path.name, folds=_resolve(read_split_file(path), dataset, sibling))


def _shuffled(ids: Sequence[str], draw: object) -> list[str]:
    """By hash, so that the order is the same under every NumPy."""
    return sorted(ids, key=lambda id: digest(draw, id))


def _named(name: str, dataset: Dataset, sibling: Sibling) -> list[Fold]:
    ids = list(dataset.ids)
    extra = {}
    if name in ("augmented", "transfer"):
        if dataset.collection not in collections.REDUCTIONS:
            raise VsbenchError(f"they are defined for SumMe and TVSum, not {dataset.name}")
        others = [sibling(other) for other in collections.NAMES if other != dataset.collection]
        extra = {other.name: list(other.ids) for other in others}
    if name == "transfer":
        tests = [set(ids)]
    elif name == "random5":
        tests = [
            set(_shuffled(ids, draw)[: max(1, round(len(ids) / 5))]) for draw in range(N_FOLDS)
        ]
    else:
        order = _shuffled(ids, "cv5")
        tests = [set(order[fold::N_FOLDS]) for fold in range(min(N_FOLDS, len(ids)))]
    return [
        Fold(
            train=[id for id in ids if id not in test],
            test=[id for id in ids if id in test],
            extra=extra,
        )
        for test in tests
    ]


def _collection_of(prefix: str) -> str | None:
    words = re.split(r"[^a-z0-9]+", prefix.rpartition("/")[2].lower())
    return next((name for name in collections.NAMES if name in words), None)


def split_key(key: str) -> tuple[str, str]:
    """The file name in front of an id, or "", and the id."""
    prefix, _, id = key.replace("\\", "/").rpartition("/")
    return prefix, id


def _sources(written: list[WrittenFold], dataset: Dataset, sibling: Sibling) -> dict[str, Dataset]:
    """The dataset that each file name stands for."""
    tested = {split_key(key)[0] for fold in written for key in fold.test}
    trained = {split_key(key)[0] for fold in written for key in fold.train}
    sources = {"": dataset}
    for prefix in sorted((tested | trained) - {""}, key=lambda p: (p not in tested, p)):
        collection = _collection_of(prefix)
        if collection in (None, dataset.collection):
            if collection is None and {p.casefold() for p in tested} != {prefix.casefold()}:
                raise VsbenchError(
                    f"{prefix} names no known collection ({some(collections.NAMES)})"
                )
            sources[prefix] = dataset
        elif prefix in tested:
            name = collections.NAMES[str(collection)]
            raise VsbenchError(f"it tests {name} videos, which {dataset.name} does not hold")
        else:
            sources[prefix] = sibling(str(collection))
    return sources


def _resolve(written: list[WrittenFold], dataset: Dataset, sibling: Sibling) -> list[Fold]:
    sources = _sources(written, dataset, sibling)
    names = {source.name: VideoNames(source) for source in sources.values()}
    left_out: set[str] = set()

    def by_dataset(keys: list[str]) -> dict[str, list[str]]:
        found: dict[str, set[str]] = {dataset.name: set()}
        for prefix, name in map(split_key, keys):
            source = sources[prefix]
            id = names[source.name].find(name)
            if id in source.missing:
                left_out.add(f"{source.name} has no {id}")
            else:
                found.setdefault(source.name, set()).add(id)
        return {name: sorted(found[name], key=natural) for name in sorted(found)}

    folds = []
    for number, keys in enumerate(written):
        with about(f"split {number}"):
            extra, test = by_dataset(keys.train), by_dataset(keys.test)[dataset.name]
            train = extra.pop(dataset.name)
            if both := sorted(set(train) & set(test), key=natural):
                raise VsbenchError(f"training and test overlap in {some(both)}")
            if not test:
                raise VsbenchError(f"it tests no video of {dataset.name}")
        folds.append(Fold(train=train, test=test, extra=extra))
    if left_out:
        log.warning("%s: left out of the splits.", some(sorted(left_out, key=natural)))
    return folds
