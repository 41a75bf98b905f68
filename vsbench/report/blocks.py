"""What tables say, apart from any format. Every cell is plain text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from vsbench._util.errors import counted
from vsbench.api.metric import Metric
from vsbench.api.video import FEATURES
from vsbench.evaluation.statistics import ROUNDING_ERROR, Difference
from vsbench.results.aggregation import FLAT_BELOW
from vsbench.results.comparisons import differences, find, over_chance
from vsbench.results.result import Result

FEW_VIDEOS = 5
MEANINGS = {
    "f1": "F: overlap with annotators' summaries, in percent.",
    "tau": "tau: Kendall's rank correlation with annotators.",
    "rho": "rho: Spearman's rank correlation with annotators.",
}
LEGEND = (
    "Higher is better. ±: 95% interval over videos. chance: the same scores shifted in time. "
    "p: how often shifted scores do as well; above .05, the result is not shown to beat chance."
)
WITH_CHANCE = "±: 95% interval over videos. In brackets: chance, the same scores shifted in time."


@dataclass
class Block:
    title: str
    header: list[str]
    rows: list[list[str]]
    subtitle: str = ""
    notes: list[str] = field(default_factory=list)
    text_columns: int = 1
    """The leading columns that hold names. The rest hold numbers."""


def label(metric: Metric) -> str:
    return metric.label or metric.name


def number(value: float | None, metric: Metric, signed: bool = False) -> str:
    return "n/a" if value is None else f"{value:{'+' if signed else ''}z.{metric.digits}f}"


def with_interval(
    value: float, interval: tuple[float, float] | None, metric: Metric, signed: bool = False
) -> str:
    margin = f"±{number(interval[1] - value, metric)}" if interval else ""
    return number(value, metric, signed) + margin


def estimate_cell(result: Result, metric: str) -> str:
    if (estimate := result.estimates.get(metric)) is None:
        return "n/a"
    return with_interval(estimate.value, estimate.interval, result.metric(metric))


def with_chance(result: Result, metric: str) -> str:
    if metric not in result.estimates:
        return "n/a"
    chance = number(result.estimates[metric].chance, result.metric(metric))
    return f"{estimate_cell(result, metric)} ({chance})"


def p_value(p: float | None) -> str:
    if p is None:
        return "n/a"
    return "<.001" if p < 0.001 else "1" if p >= 0.9995 else f"{p:.3f}"[1:]


def difference_cells(change: Difference | None, metric: Metric) -> list[str]:
    if change is None:
        return ["n/a", "n/a"]
    return [with_interval(change.value, change.interval, metric, signed=True), p_value(change.p)]


def metric_header(metrics: Sequence[Metric]) -> list[str]:
    return [cell for metric in metrics for cell in (label(metric), "chance", "p")]


def metric_cells(result: Result, metrics: Sequence[Metric]) -> Iterator[str]:
    for metric in metrics:
        if estimate := result.estimates.get(metric.name):
            yield estimate_cell(result, metric.name)
            yield from (number(estimate.chance, metric), p_value(estimate.p))
        else:
            yield from ["n/a"] * 3


def human_level(result: Result) -> str:
    levels = [(metric, result.estimates.get(metric.name)) for metric in result.metrics]
    return ", ".join(
        f"{label(m)} {number(e.human, m)}" for m, e in levels if e and e.human is not None
    )


def widest(group: Sequence[Result]) -> Result:
    return max(group, key=lambda result: result.n_videos)


def heading(group: Sequence[Result]) -> str:
    result = widest(group)
    total = len(result.evaluator.dataset.ids)
    count = f"{result.n_videos}" + (f" of {total}" if result.n_videos < total else "")
    features = "" if result.features == FEATURES else f", features {result.features}"
    splits = f", splits {result.splits}" if result.splits else ""
    return f"{result.file or result.dataset}: {count} videos{features}{splits}"


def remarks(result: Result, group: Sequence[Result], provenance: bool = True) -> Iterator[str]:
    """What a reader must know of one row."""
    if result.partial:
        same_videos = human_level(result) == human_level(widest(group))
        yield (
            f"Partial, so not ranked: {len(result.jobs)} of {result.jobs_expected} jobs, "
            f"on {counted(result.n_videos, 'video')}"
            + ("." if same_videos else f" (human level: {human_level(result)}).")
        )
    if result.stale:
        since = f"since this run of version {result.version}"
        yield f"Stale, so not ranked: {result.stale_reason} {since}. Run it again."
    if result.checkpoint == "test":
        yield "Not ranked: its epoch was chosen on the test videos."
    if result.changed_options:
        yield f"Options: {result.label.removeprefix(result.method + ' ')}"
    if any(other.label == result.label and other.version != result.version for other in group):
        yield f"Version {result.version}."
    if result.streams:
        yield f"Also takes: {', '.join(result.streams)}."
    if provenance and result.supervised:
        yield "Trained with labels."
    if provenance and len(result.devices) > 1:
        yield f"Its jobs ran in different ways: {'; '.join(result.devices)}."
    if result.flat:
        yield (
            f"Flat scores (their sd is under {FLAT_BELOW:.0%} of their mean): "
            "shot lengths weigh heavily in the summary."
        )
    if result.constant_videos:
        videos = counted(result.constant_videos, "video")
        yield f"Constant scores on {videos}, where any correlation with them counts as 0."
    if result.estimates and result.n_videos < FEW_VIDEOS:
        yield "Too few videos for a useful interval."


def marked_names(group: Sequence[Result], provenance: bool = True) -> tuple[list[str], list[str]]:
    """Each row's name with the numbers of its notes, and the notes."""
    numbers: dict[str, int] = {}
    names = []
    for result in group:
        marks = sorted(
            numbers.setdefault(text, len(numbers) + 1)
            for text in remarks(result, group, provenance)
        )
        names.append(result.method + (f" ({','.join(map(str, marks))})" if marks else ""))
    return names, [f"({mark}) {text}" for text, mark in numbers.items()]


def group_notes(group: Sequence[Result], row_notes: Sequence[str]) -> list[str]:
    human = human_level(widest(group))
    meanings = (MEANINGS.get(metric.name) for metric in group[0].metrics)
    notices = dict.fromkeys(notice for result in group for notice in result.notices)
    notes = [f"Human level on these videos: {human}."] if human else []
    notes += [*row_notes, *notices]
    if any(result.estimates for result in group):
        notes.append(" ".join([*filter(None, meanings), LEGEND]))
    return notes


def result_blocks(group: Sequence[Result], metrics_per_block: int | None = None) -> list[Block]:
    """The results, then any paired differences and best-epoch gains."""
    metrics, (names, row_notes) = group[0].metrics, marked_names(group)
    size = metrics_per_block or len(metrics)
    parts = [metrics[start : start + size] for start in range(0, len(metrics), size)]
    rows = list(zip(names, group, strict=True))
    blocks = [
        Block(
            "",
            ["method", *metric_header(part)],
            [[name, *metric_cells(r, part)] for name, r in rows],
        )
        for part in parts
    ]
    blocks[0].title, blocks[0].subtitle = heading(group), f"Protocol: {group[0].protocol}"
    blocks[-1].notes = group_notes(group, row_notes)

    compared = [(name, result) for name, result in rows if result.differences]
    for part in parts if compared else ():
        first = compared[0][1]
        blocks.append(
            Block(
                f"Paired differences from {first.baseline}",
                ["method", *(cell for metric in part for cell in (label(metric), "p"))],
                [
                    [
                        name,
                        *(c for m in part for c in difference_cells(r.differences.get(m.name), m)),
                    ]
                    for name, r in compared
                ],
                "Two-sided t-tests over videos. 95% intervals and p are corrected for "
                f"{counted(first.comparisons, 'comparison')} (Bonferroni).",
            )
        )
    if tracked := [(name, result) for name, result in rows if result.best_epoch_gain]:
        blocks.append(
            Block(
                "Diagnostic, outside the ranking",
                ["method", *(f"{label(metric)} gain" for metric in metrics)],
                [
                    [name, *(number(r.best_epoch_gain[m.name], m, True) for m in metrics)]
                    for name, r in tracked
                ],
                "What reporting each job's best epoch on its test videos would add.",
                ["n/a: it has no epochs, or not all its jobs were run with --track-epochs."]
                if any(None in r.best_epoch_gain.values() for _, r in tracked)
                else [],
            )
        )
    return blocks


def gains(result: Result, group: Sequence[Result], metric: str) -> dict[str, float]:
    """Per video: over the baseline if there is one, or else over the result's own chance."""
    if baseline := result.baseline and find(group, result.baseline):
        return differences(result, baseline, metric)
    return over_chance(result, metric)


def video_title(result: Result, id: str) -> str:
    return next((title for title in result.evaluator.dataset.titles(id) if title != id), "")


def per_video_blocks(group: Sequence[Result]) -> list[Block]:
    """With a baseline, every other result against it."""
    shown = [result for result in group if result.baseline] or group
    return [_per_video_block(result, group) for result in shown if result.estimates]


def _per_video_block(result: Result, group: Sequence[Result]) -> Block:
    metrics = [metric for metric in result.metrics if metric.name in result.estimates]
    against = result.baseline or "chance"
    changes = {metric.name: gains(result, group, metric.name) for metric in metrics}
    first = changes[metrics[0].name]
    ids = dict.fromkeys(id for change in changes.values() for id in change)

    def cells(id: str) -> Iterator[str]:
        for metric in metrics:
            yield number(result.estimates[metric.name].per_video.get(id), metric)
            yield number(changes[metric.name].get(id), metric, signed=True)

    def tally(metric: Metric) -> str:
        values = changes[metric.name].values()
        wins, losses = (sum(sign * v > ROUNDING_ERROR for v in values) for sign in (1, -1))
        return f"{label(metric)}: {wins} won, {losses} lost, {len(values) - wins - losses} tied."

    return Block(
        f"{result.label} per video",
        ["video", "title", *(cell for metric in metrics for cell in (label(metric), "gain"))],
        [
            [id, video_title(result, id), *cells(id)]
            for id in sorted(ids, key=lambda id: -first.get(id, 0))
        ],
        f"gain: the difference from {against}.",
        [" ".join(map(tally, metrics))],
        text_columns=2,
    )
