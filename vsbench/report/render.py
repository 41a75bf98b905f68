"""Results in the format that was asked for."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from vsbench._util.errors import unknown
from vsbench.report import FORMATS, formats
from vsbench.report.blocks import Block, result_blocks
from vsbench.report.per_video import gains, per_video_blocks, video_title
from vsbench.results.comparisons import correct_over_tables, groups
from vsbench.results.result import Result

BLOCK_FORMATS = {
    "table": formats.as_text,
    "markdown": formats.as_markdown,
    "latex": formats.as_latex,
}
METRICS_IN_100_COLUMNS = 3


def render(
    results: Result | Sequence[Result],
    format: str = "table",
    per_video: bool = False,
    spread: bool = False,
) -> str:
    """A table for each set of results that may be ranked together.

    Args:
        results: From `benchmark`, `compare` or `evaluate`.
        format: "table", "markdown", "latex", "csv", "json" or "html".
        per_video: Also show where each method wins and loses.
        spread: Also show how much seeds and folds differ.
    """
    rows = [results] if isinstance(results, Result) else results
    correct_over_tables(rows)
    grouped = groups(rows)
    if format == "json":
        objects = [result.to_dict() for group in grouped for result in group]
        return json.dumps(objects, indent=1, allow_nan=False)
    if format == "csv":
        lines = _video_rows if per_video else _result_rows
        return formats.as_csv([line for group in grouped for line in lines(group)])
    if format == "html":
        from vsbench.report.html import results_page

        return results_page(grouped, per_video, spread)
    if format not in BLOCK_FORMATS:
        raise unknown("format", format, FORMATS)
    blocks: list[Block] = []
    for group in grouped:
        blocks += result_blocks(group, METRICS_IN_100_COLUMNS, spread)
        blocks += per_video_blocks(group) if per_video else []
    return "\n\n".join(map(BLOCK_FORMATS[format], blocks))


def _result_rows(group: Sequence[Result]) -> Iterator[dict[str, Any]]:
    for result in group:
        row = {}
        for key, value in result.to_dict(per_video=False).items():
            if key.endswith("_ci"):
                row[f"{key}_low"], row[f"{key}_high"] = value or (None, None)
            else:
                row[key] = value
        yield row | {"protocol": str(result.protocol), "jobs": len(result.jobs)}


def _gains(result: Result, metric: str) -> dict[str, float]:
    """In CSV a gain without a baseline is over the chance level. The blind one has its column."""
    if result.against:
        return gains(result, metric)
    estimate = result.estimates[metric]
    return {id: value - estimate.chance_per_video[id] for id, value in estimate.per_video.items()}


def _video_rows(group: Sequence[Result]) -> Iterator[dict[str, Any]]:
    for result in group:
        facts = {
            key: getattr(result, key) for key in ("method", "changed_options", "dataset", "splits")
        }
        changes = {name: _gains(result, name) for name in result.estimates}
        for id, values in result["per_video"].items():
            yield (
                facts
                | {"protocol": str(result.protocol), "partial": result.partial}
                | {"video": id, "title": video_title(result, id), **values}
                | {"gain_over": result.baseline or "chance"}
                | {f"{name}_gain": change.get(id) for name, change in changes.items()}
            )
