"""A CSV of the time ranges that each annotator chose, as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from vsbench._util.arrays import Array
from vsbench._util.errors import VsbenchError, about
from vsbench._util.limits import check_limit

COLUMNS = {
    "video": ("video", "video name", "video id", "file", "file name", "filename", "title"),
    "annotator": ("annotator", "annotator id", "annotator name", "user", "user id", "rater"),
    "start": ("start", "start time", "from", "begin"),
    "end": ("end", "end time", "to", "stop"),
}
HEADER_WITHIN = 50
LARGEST_FILE = 200 * 2**20
OVERRUN_SECONDS = 1  # people round the last range up


@dataclass(frozen=True)
class TimeRange:
    line: int
    video: str
    annotator: str
    start: float
    end: float


def _column(heading: str) -> str | None:
    words = " ".join(re.sub(r"[\W_]+", " ", heading).casefold().split())
    words = re.sub(r" (in )?(s|secs?|seconds|(hh? )?mm? ss)$", "", words)
    return next((name for name, spellings in COLUMNS.items() if words in spellings), None)


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The separator is the one under which some line is a header."""
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
        )
        for header in islice(reader, HEADER_WITHIN):
            names = list(map(_column, header))
            if set(names) >= set(COLUMNS):
                if twice := [name for name in COLUMNS if names.count(name) > 1]:
                    raise VsbenchError(f"two columns could be the {twice[0]}")
                for row in reader:
                    cells = [cell.strip() for cell in row]
                    if any(cells[len(header) :]):
                        raise VsbenchError(f"line {reader.line_num} has more cells than the header")
                    if (
                        any(cells)
                        and row != header
                        and not (cells[0].startswith("#") and not any(cells[1:]))
                    ):
                        yield (
                            reader.line_num,
                            {n: c for n, c in zip(names, cells, strict=False) if n and c},
                        )
                return
    raise VsbenchError("it needs a header with the columns video, annotator, start and end")


def _seconds(text: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise VsbenchError(
            f"{text} could have a decimal or a thousands comma; write it with a point or none"
        )
    found = re.fullmatch(r"(?:(?:(\d+):)?(\d+):)?(\d*[.,]?\d+(?:e[+-]?\d+)?) ?s?", text.lower())
    if not found:
        raise VsbenchError(f"{text!r} is not a time such as 83.5, 1:23.5 or 0:01:23.5")
    return 3600 * int(found[1] or 0) + 60 * int(found[2] or 0) + float(found[3].replace(",", "."))


def read_time_ranges(path: Path) -> list[TimeRange]:
    with about(path, OSError, csv.Error):
        if path.stat().st_size > LARGEST_FILE:
            raise VsbenchError("a table of time ranges may have up to 200 MB")
        with about("it is not UTF-8; save it as CSV UTF-8", UnicodeDecodeError):
            text = path.read_text("utf-8-sig")
        ranges = []
        for line, cells in _rows(text):
            with about(f"line {line}"):
                if absent := [name for name in COLUMNS if name not in cells]:
                    raise VsbenchError(f"the {absent[0]} is empty")
                start, end = _seconds(cells["start"]), _seconds(cells["end"])
                if end <= start:
                    raise VsbenchError(
                        f"the end ({cells['end']}) is not after the start ({cells['start']})"
                    )
            annotator = " ".join(cells["annotator"].casefold().split())
            ranges.append(TimeRange(line, cells["video"], annotator, start, end))
        if not ranges:
            raise VsbenchError("it has no time ranges")
        return ranges


def summaries_from(ranges: list[TimeRange], times: Array) -> Array:
    """Annotators by frames. A frame counts if its middle is in a range."""
    rows = {name: row for row, name in enumerate(sorted({span.annotator for span in ranges}))}
    check_limit("annotators", len(rows))
    middles = (times[:-1] + times[1:]) / 2
    summaries = np.zeros((len(rows), len(middles)), bool)
    for span in ranges:
        if span.end > times[-1] + OVERRUN_SECONDS:
            raise VsbenchError(
                f"line {span.line}: it ends at {span.end:g} s, but {span.video} lasts "
                f"{times[-1]:.1f} s. "
                "Times are seconds, m:ss or h:mm:ss"
            )
        first, last = np.searchsorted(middles, [span.start, span.end])
        summaries[rows[span.annotator], first:last] = True
    return summaries
