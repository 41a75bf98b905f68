"""Facts about the public video collections, by which files that hold them are recognised."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from vsbench.api.dataset import Dataset
from vsbench.api.protocol import Reduction

NAMES = {"summe": "SumMe", "tvsum": "TVSum", "ovp": "OVP", "youtube": "YouTube"}
REDUCTIONS: dict[str, Reduction] = {"summe": "max", "tvsum": "mean"}
GOOGLENET_SPACE = "GoogLeNet pool5 of the standard files"
RESNET18_SPACE = "resnet18 (weights 36b230953635dd2a), resized to 224x224, every 30 frames"


@dataclass(frozen=True)
class Member:
    n_frames: int
    title: str
    fps: float


def read_table(name: str) -> list[dict[str, str]]:
    lines = files("vsbench.data").joinpath(name).read_text("utf-8").splitlines()
    return list(csv.DictReader(lines, delimiter="\t"))


@cache
def members(collection: str | None) -> dict[str, Member]:
    return {
        row["id"]: Member(int(row["n_frames"]), row["title"], float(row["fps"]))
        for row in read_table("collections.tsv")
        if row["collection"] == collection
    }


def recognise(lengths: Iterable[tuple[str, int]]) -> str | None:
    """The collection that has all these (id, n_frames) pairs. Stops at the first stranger."""
    candidates = list(REDUCTIONS)
    for id, n_frames in lengths:
        candidates = [
            name
            for name in candidates
            if id in members(name) and members(name)[id].n_frames == n_frames
        ]
        if not candidates:
            return None
    return candidates[0]


def adopt(dataset: Dataset, collection: str) -> None:
    """Give a dataset its collection's rule, and note the videos that it lacks."""
    dataset.collection, dataset.reduction = collection, REDUCTIONS.get(collection, "mean")
    dataset.missing = [id for id in members(collection) if id not in dataset.ids]
