"""Scores in a CSV: a row per score, a row per video, a column per video, or one column."""

import re
from itertools import islice
from pathlib import Path
from typing import Any

from vsbench._util.errors import VsbenchError, about
from vsbench._util.text import SEPARATORS, read_text, table_rows

VIDEO_KEYS = ("video", "video_id", "video_name", "vid", "id", "name", "key", "file", "title")
SCORE_KEYS = (
    *("importance_scores", "machine_scores", "scores", "score", "predictions", "pred"),
    *("prediction", "importance", "logits", "logit"),
)
POSITION_KEYS = ("step", "frame", "index", "frame_index", "frame_idx", "time", "")
LOOKED_AT = 50  # rows


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|nan|-?inf", cell.lower()))


def _number(cell: str) -> float:
    if not _is_number(cell):
        raise VsbenchError(f"{cell!r} is not a number")
    return float(cell.replace(",", "."))


def read_score_table(path: Path) -> dict[str, Any]:
    """By the video's name, which is the file's if the table has none."""
    text = read_text(path)

    def is_in_every_row(separator: str) -> bool:
        rows = [cells for _, cells in islice(table_rows(text, separator), LOOKED_AT)]
        return 2 * sum(len(cells) > 1 for cells in rows) > len(rows)

    # The comma last, since it may be a decimal one.
    rows = list(table_rows(text, next(filter(is_in_every_row, SEPARATORS[::-1]), ",")))
    first = next((i for i, (_, cells) in enumerate(rows) if _is_number(cells[-1])), None)
    if first is None:
        raise VsbenchError("it has no row that ends in a number")
    header, body = rows[first - 1][1] if first else [], rows[first:]
    columns = [re.sub(r"\W+", "_", name).strip("_").lower() for name in header]
    score, video, position = (
        next((columns.index(key) for key in keys if key in columns), None)
        for keys in (SCORE_KEYS, VIDEO_KEYS, POSITION_KEYS)
    )
    if score is not None and (len(columns) == len(body[0][1]) or video is None):
        return _row_per_score(body, path.stem, score, video, position)
    if not _is_number(body[0][1][0]) and body[0][1][0]:
        return _row_per_video(body)
    if header:
        return _column_per_video(body, header, position)
    if len(body) > 1 and len(body[0][1]) > 1:
        raise VsbenchError("it needs a header that names its columns, such as video,score")
    return {path.stem: [_number(cell) for _, cells in body for cell in cells]}


def _row_per_score(
    rows: list[tuple[int, list[str]]], name: str, score: int, video: int | None, at: int | None
) -> dict[str, Any]:
    found: dict[str, dict[float, float]] = {}
    for line, cells in rows:
        with about(f"line {line}"):
            if len(cells) <= max(score, video or 0, at or 0):
                raise VsbenchError("it has too few cells")
            scores = found.setdefault(name if video is None else cells[video], {})
            if (position := line if at is None else _number(cells[at])) in scores:
                raise VsbenchError(f"its video has another score at {position:g}")
            scores[position] = _number(cells[score])
    return {name: [scores[at] for at in sorted(scores)] for name, scores in found.items()}


def _row_per_video(rows: list[tuple[int, list[str]]]) -> dict[str, Any]:
    found: dict[str, list[float]] = {}
    for line, (name, *cells) in rows:
        with about(f"line {line}"):
            if name in found and len(cells) > 1:
                raise VsbenchError(
                    f"{name} is there twice. With a row per score, name a column score"
                )
            found.setdefault(name, []).extend(map(_number, cells))
    return found


def _column_per_video(
    rows: list[tuple[int, list[str]]], header: list[str], position: int | None
) -> dict[str, Any]:
    if len(set(header)) < len(header) or any(len(cells) > len(header) for _, cells in rows):
        raise VsbenchError("its header must name each column, and no video twice")
    found = {}
    for index in set(range(len(header))) - {position}:
        column = [cells[index] if index < len(cells) else "" for _, cells in rows]
        with about(header[index]):
            found[header[index]] = list(map(_number, column[: sum(map(bool, column))]))
    return found
