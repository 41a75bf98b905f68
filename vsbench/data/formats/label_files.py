"""Annotations to import, whatever their format, by the name of their video."""

from dataclasses import dataclass, field
from pathlib import Path

import h5py

from vsbench._util.arrays import Array
from vsbench._util.errors import VsbenchError, about
from vsbench.data.formats import annotations
from vsbench.data.formats.time_ranges import TimeRange, read_time_ranges
from vsbench.data.names import plain


@dataclass
class Annotation:
    """One of three kinds: summaries or grades per frame, or ranges in seconds."""

    name: str
    summaries: Array | None = None
    scores: Array | None = None
    ranges: list[TimeRange] = field(default_factory=list)

    @property
    def n_frames(self) -> int | None:
        per_frame = self.summaries if self.scores is None else self.scores
        return None if per_frame is None else int(per_frame.shape[1])


def read_label_file(path: Path) -> list[Annotation]:
    if path.is_dir():
        files = [
            file
            for file in sorted(path.iterdir())
            if file.suffix.lower() == ".mat" and file.name[0] != "."
        ]
        if not files:
            raise VsbenchError(f"{path} has no .mat files")
        return [annotation for file in files for annotation in read_label_file(file)]
    if not path.is_file():
        raise VsbenchError(f"{path}: no such file")
    if path.suffix.lower() == ".mat":
        if h5py.is_hdf5(path):
            return [
                Annotation(video.name, scores=video.scores)
                for video in annotations.read_tvsum(path).values()
            ]
        return [Annotation(path.stem, summaries=annotations.read_summe(path))]
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise VsbenchError(f"{path}: save the sheet as CSV UTF-8 first")
    with about(path, OSError), path.open("rb") as file:
        first = file.readline(2**22).split(b"\t")
    if len(first) == 3 and first[2].count(b",") > 3:
        return [
            Annotation(name, scores=scores)
            for name, scores in annotations.read_tvsum_table(path).items()
        ]
    found: dict[str, Annotation] = {}
    for span in read_time_ranges(path):
        found.setdefault(plain(span.video), Annotation(span.video)).ranges.append(span)
    return list(found.values())
