"""From jobs' measurements to results."""

from collections.abc import Sequence
from itertools import compress, islice
from typing import Any

import numpy as np

from vsbench._util.arrays import Array
from vsbench._util.cache import Cache
from vsbench._util.digest import digest
from vsbench._util.errors import counted
from vsbench.api.metric import NEEDED_LABELS, Metric
from vsbench.api.protocol import Protocol
from vsbench.data import collections
from vsbench.data.formats.predictions import Predictions
from vsbench.data.survey import stream_part
from vsbench.evaluation.statistics import interval, shift_p_value
from vsbench.results.evaluator import Evaluator, Measured, Measurements
from vsbench.results.result import Estimate, Result
from vsbench.store.query import Run
from vsbench.store.records import method_label

FLAT_BELOW = 0.1
"""Scores are flat if the median video's standard deviation is under this share of its mean."""
CACHED_FROM = 1000  # videos; below it a test is faster than reading its outcome
UNDEFINED = "it is undefined for these scores and labels"
SHOWN = ("method", "version", "options", "changed_options", "supervised", "checkpoint", "origin")


def score_runs(evaluator: Evaluator, runs: Sequence[Run], best_epoch: bool = False) -> list[Result]:
    measured = iter(evaluator.measure([job.predictions for run in runs for job in run.jobs]))
    return [
        aggregate(
            evaluator,
            [job.predictions for job in run.jobs],
            list(islice(measured, len(run.jobs))),
            best_epoch_gain=_best_epoch_gain(evaluator, run) if best_epoch else {},
            **_facts(evaluator, run),
        )
        for run in runs
    ]


def _facts(evaluator: Evaluator, run: Run) -> dict[str, Any]:
    experiment, records = run.experiment, [job.record for job in run.jobs]
    seconds = [record.seconds["cpu"] for record in records if "cpu" in record.seconds]
    # A run on features that have since been replaced stands below the runs on the new ones.
    features = experiment.features
    now = evaluator.inventory.chains.get(stream_part(features.name), [features.content])[-1]
    older = [f"{experiment.label}: {run.older}."] if run.older else []
    return {key: getattr(experiment, key) for key in SHOWN} | {
        "splits": experiment.splits.name,
        "features": features.name,
        "streams": list(experiment.inputs.streams),
        "seeds": experiment.seeds,
        "jobs": [job.folder.id for job in run.jobs],
        "jobs_expected": len(experiment.job_ids),
        "stale_reason": run.stale,
        "devices": sorted({", ".join(filter(None, (r.device, r.precision))) for r in records}),
        "cpu_seconds": float(np.mean(seconds)) if seconds else None,
        "peak_memory_mb": max((r.peak_memory_mb or 0 for r in records), default=0) or None,
        "notices": experiment.splits.coverage(len(evaluator.dataset.ids)) + older,
        "ranking": digest(evaluator.key, now, experiment.splits.digest),
    }


def rescored(results: Sequence[Result], protocol: Protocol, metric: str) -> list[Result]:
    """One metric of results that share a dataset, under another protocol."""
    evaluator = results[0].evaluator.under(protocol, metric)
    measured = iter(evaluator.measure([job for result in results for job in result.predictions]))
    return [
        aggregate(
            evaluator, r.predictions, [*islice(measured, len(r.predictions))], method=r.method
        )
        for r in results
    ]


def _best_epoch_gain(evaluator: Evaluator, run: Run) -> dict[str, float | None]:
    """How much each metric would rise if each job reported its best epoch on its test videos."""
    gains: dict[str, list[float]] = {metric.name: [] for metric in evaluator.metrics}
    for job in run.jobs:
        epochs = job.folder.epoch_predictions() if job.record.tracked_epochs else []
        if not epochs:
            return dict.fromkeys(gains)
        measured = evaluator.measure([job.predictions, *epochs], shifts=False)
        for name, found in gains.items():
            means = [_mean(epoch[name].value) for epoch in measured]
            if means[0] is not None:
                found.append(max(mean for mean in means if mean is not None) - means[0])
    return {name: _mean(np.array(found)) for name, found in gains.items()}


def _mean(values: Array) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))


def aggregate(
    evaluator: Evaluator, jobs: Sequence[Predictions], measured: Sequence[Measured], /, **facts: Any
) -> Result:
    """Average each video's repeats, and then the videos."""
    dataset, labelled = evaluator.dataset, [id for job in jobs for id in evaluator.labelled(job)]
    known, tested = set(labelled), {id for job in jobs for id in job}
    ids = [id for id in dataset.ids if id in known]
    position = {id: row for row, id in enumerate(ids)}
    rows = np.array([position[id] for id in labelled], int)

    notices = [*_dataset_notices(evaluator), *facts.pop("notices", [])]
    if unlabelled := len(tested) - len(ids):
        notices.append(
            f"Metrics need labels, and {unlabelled} of the {len(tested)} videos have none. "
            "Add them with `vsbench data import`."
        )
    if even := len(evaluator.inventory.without("contrast").intersection(ids)):
        videos = counted(even, "video")
        notices.append(
            f"The labels of {videos} are constant: any correlation with them counts as 0."
        )
    estimates, unavailable = {}, {}
    for metric in evaluator.metrics:
        defined, means = _by_video([tables[metric.name] for tables in measured], rows, len(ids))
        if defined.any():
            estimates[metric.name] = _estimate(list(compress(ids, defined)), means, evaluator.cache)
        else:
            unavailable[metric.name] = _why_undefined(evaluator, metric, ids)
        if left_out := list(compress(ids, ~defined)):
            extent = f"leaves out {counted(len(left_out), 'video')}" if defined.any() else "is n/a"
            reason = _why_undefined(evaluator, metric, left_out)
            whose = f" for {method_label(facts['method'], facts.get('changed_options', {}))}"
            whose = whose if reason == UNDEFINED else ""
            notices.append(f"{metric.label or metric.name} {extent}{whose}: {reason}.")
    return Result(
        dataset=dataset.name,
        protocol=evaluator.protocol,
        n_videos=len(ids) or len(tested),
        estimates=estimates,
        unavailable=unavailable,
        synthetic=dataset.synthetic,
        notices=notices,
        evaluator=evaluator,
        predictions=jobs,
        **_spread(jobs),
        **facts,
    )


def _by_video(
    tables: Sequence[Measurements], rows: Array, videos: int
) -> tuple[Array, Measurements]:
    """Which videos have a value, and for those the mean over their repeats that have one."""
    kept = ~np.isnan(np.concatenate([table.value for table in tables]))
    repeats = np.bincount(rows[kept], minlength=videos)
    defined, means = repeats > 0, {}
    for name in vars(tables[0]):
        values = np.concatenate([getattr(table, name) for table in tables])[kept]
        sums = np.zeros((videos, *values.shape[1:]))
        np.add.at(sums, rows[kept], values)
        means[name] = (sums[defined].T / repeats[defined]).T
    return defined, Measurements(**means)


def _why_undefined(evaluator: Evaluator, metric: Metric, ids: list[str]) -> str:
    if not ids:
        return "the videos have no labels"
    if not evaluator.takes(metric):
        return "it depends on where 0 lies, and some scores are negative. For logits, add --logits"
    kind = next(filter(None, (evaluator.lacks(id, metric) for id in ids)), None)
    if kind is None:
        return UNDEFINED
    return f"it needs {NEEDED_LABELS[kind]}, which the labels lack"


def _estimate(ids: list[str], table: Measurements, cache: Cache) -> Estimate:
    chance = table.shifted.mean(axis=1)
    cache, key = cache if len(ids) >= CACHED_FROM else Cache(), digest(table.value, table.shifted)
    if not (test := cache.load(key)):
        cache.save(key, test := {"p": np.array(shift_p_value(table.value, table.shifted))})
    return Estimate(
        value=float(table.value.mean()),
        interval=interval(table.value),
        chance=float(chance.mean()),
        p=float(test["p"]),
        human=_mean(table.human),
        per_video=dict(zip(ids, table.value.tolist(), strict=True)),
        chance_per_video=dict(zip(ids, chance.tolist(), strict=True)),
    )


def _spread(jobs: Sequence[Predictions]) -> dict[str, Any]:
    ids, peaks, means, spreads = [], [], [], []
    for job in jobs:
        lengths = np.array([len(scores) for scores in job.values()])
        scores, starts = np.concatenate(list(job.values())), np.cumsum(lengths) - lengths
        peak = np.maximum.reduceat(np.abs(scores), starts)
        peak[peak == 0] = 1
        scores = scores / np.repeat(peak, lengths)  # so that nothing below can overflow
        mean = np.add.reduceat(scores, starts) / lengths
        squares = np.add.reduceat((scores - np.repeat(mean, lengths)) ** 2, starts)
        ids += list(job)
        peaks.append(peak)
        means.append(mean)
        spreads.append(np.sqrt(squares / lengths))
    peak, mean, spread = map(np.concatenate, (peaks, means, spreads))
    return {
        "score_mean": float((mean * (peak / len(peak))).sum()),
        "score_sd": float((spread * (peak / len(peak))).sum()),
        "flat": bool(np.median(spread / np.where(mean > 0, mean, 1)) < FLAT_BELOW),
        "constant_videos": len(set(compress(ids, spread == 0))),
    }


def _dataset_notices(evaluator: Evaluator) -> list[str]:
    dataset, notices = evaluator.dataset, list(evaluator.dataset.notices)
    whole = collections.NAMES.get(str(dataset.collection), dataset.collection)
    for part in ("shots", "references"):
        if others := len(evaluator.inventory.without(f"standard {part}")):
            notices.append(
                f"The {part} of {counted(others, 'video')} are not the standard ones of {whole}, "
                "so F cannot be compared with published figures."
            )
    if dataset.synthetic:
        notices.append("This data is synthetic: it says nothing about real videos.")
    if dataset.missing:
        held = len(dataset.standard_ids or dataset.ids)
        notices.append(
            f"{dataset.name} has {held} of {whole}'s {held + len(dataset.missing)} videos."
        )
    return notices
