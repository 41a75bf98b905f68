"""Ranking results, and pairing them with a baseline."""

import os
from collections.abc import Sequence

import numpy as np

from vsbench._util.errors import VsbenchError, unknown
from vsbench.evaluation.statistics import paired
from vsbench.results.result import Result


def groups(results: Sequence[Result], by: str | None = None) -> list[list[Result]]:
    """Results that may be ranked together, best first, and then the unranked by name."""

    def place(result: Result) -> tuple[bool, float, str]:
        estimate = result.estimates.get(by or next(iter(result.estimates), ""))
        value = round(estimate.value, 9) if estimate and result.ranked else -np.inf
        return not result.ranked, -value, result.label

    grouped: dict[str, list[Result]] = {}
    for result in results:
        grouped.setdefault(result.ranking, []).append(result)
    return [sorted(group, key=place) for group in grouped.values()]


def differences(result: Result, baseline: Result, metric: str) -> dict[str, float]:
    """On the videos that both have."""
    if metric not in result.estimates or metric not in baseline.estimates:
        return {}
    ours, theirs = result.estimates[metric].per_video, baseline.estimates[metric].per_video
    return {id: value - theirs[id] for id, value in ours.items() if id in theirs}


def over_chance(result: Result, metric: str) -> dict[str, float]:
    if (estimate := result.estimates.get(metric)) is None:
        return {}
    return {id: value - estimate.chance_per_video[id] for id, value in estimate.per_video.items()}


def find(group: Sequence[Result], name: str) -> Result | None:
    """By its label, which is the bare name at the defaults, or else by its name alone."""
    found = [r for r in group if r.label == name] or [r for r in group if r.method == name]
    found = [r for r in found if r.ranked] or found
    if len(found) > 1:
        choices = "; ".join(f"{r.label!r} (version {r.version})" for r in found)
        raise VsbenchError(f"{name} could be any of {choices}")
    return found[0] if found else None


def ranked_entry(group: Sequence[Result], label: str) -> Result | None:
    """By its label alone, so that a bare name never stands for other options than the defaults."""
    return next((result for result in group if result.label == label and result.ranked), None)


def compare_with(results: Sequence[Result], name: str) -> None:
    """Add to each result its paired differences from the named one of its own ranking."""
    pairs = [(group, find(group, name)) for group in groups(results)]
    if not any(baseline for _, baseline in pairs):
        raise unknown("baseline", name, dict.fromkeys(result.label for result in results))
    for group, baseline in pairs:
        if baseline is None:
            group[0].notices.append(f"{name} has no result here to compare with.")
            continue
        tests = [
            (result, metric, list(values.values()))
            for result in group
            for metric in result.estimates
            if result is not baseline and (values := differences(result, baseline, metric))
        ]
        for result, metric, changes in tests:
            result.baseline, result.comparisons = baseline.label, len(tests)
            result.differences[metric] = paired(np.array(changes), len(tests))


def tell_namesakes_apart(results: Sequence[Result]) -> None:
    datasets = {id(result.evaluator.dataset): result.dataset for result in results}
    for result in results:
        path = getattr(result.evaluator.dataset, "path", None)
        if path and list(datasets.values()).count(result.dataset) > 1:
            result.file = os.path.relpath(path)
