"""From stored jobs to results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from vsbench.api.digest import digest
from vsbench.api.errors import VsbenchError, unknown
from vsbench.api.protocol import Protocol
from vsbench.results.records import Experiment, Record
from vsbench.results.result import Result, summarise
from vsbench.results.scoring import Predictions, Scorer
from vsbench.results.statistics import paired
from vsbench.results.store import JobFolder, Store


@dataclass(frozen=True)
class FinishedJob:
    folder: JobFolder
    record: Record
    predictions: Predictions


@dataclass(frozen=True)
class Run:
    """An experiment with those of its jobs that are finished."""

    experiment: Experiment
    jobs: list[FinishedJob]
    stale: bool = False


def is_stale(experiment: Experiment, source_of: Callable[[str], str | None]) -> bool:
    """Whether the method is installed, with other code than made the experiment."""
    return experiment.source is not None and source_of(experiment.method) not in (
        None,
        experiment.source,
    )


def load_run(
    store: Store, experiment: Experiment, folds: list[int] | None = None, stale: bool = False
) -> Run:
    jobs = []
    for fold, seed in experiment.grid(folds):
        if record := store.finished(experiment, fold, seed):
            folder = store.job(experiment.job_id(fold, seed))
            predictions = folder.predictions(record)
            if list(predictions) != experiment.splits.folds[fold].test:
                raise VsbenchError(
                    f"{folder.predictions_file}: it does not hold the videos of fold {fold}"
                )
            jobs.append(FinishedJob(folder, record, predictions))
    return Run(experiment, jobs, stale)


def score_runs(scorer: Scorer, runs: Sequence[Run], best_epoch: bool = False) -> list[Result]:
    measured = iter(scorer.measure([job.predictions for run in runs for job in run.jobs]))
    results = []
    for run in runs:
        experiment, records = run.experiment, [job.record for job in run.jobs]
        seconds = [record.seconds["cpu"] for record in records if "cpu" in record.seconds]
        shown = (
            "method",
            "version",
            "options",
            "changed_options",
            "supervised",
            "checkpoint",
            "origin",
        )
        results.append(
            summarise(
                scorer,
                [job.predictions for job in run.jobs],
                list(islice(measured, len(run.jobs))),
                **{key: getattr(experiment, key) for key in shown},
                splits=experiment.splits.name,
                seeds=experiment.seeds,
                jobs=[job.folder.path.name for job in run.jobs],
                jobs_expected=len(experiment.grid()),
                stale=run.stale,
                devices=sorted({", ".join(filter(None, (r.device, r.precision))) for r in records}),
                cpu_seconds=float(np.mean(seconds)) if seconds else None,
                peak_memory_mb=max((r.peak_memory_mb or 0 for r in records), default=0) or None,
                notices=experiment.splits.coverage(len(scorer.dataset.ids)),
                ranking=digest(scorer.key, experiment.dataset.features, experiment.splits.digest),
                best_epoch_gain=_best_epoch_gain(scorer, run) if best_epoch else {},
            )
        )
    return results


def rescored(results: Sequence[Result], protocol: Protocol, metric: str) -> list[Result]:
    """One metric of results that share a dataset, under another protocol."""
    scorer = results[0].scorer.under(protocol, metric)
    measured = iter(scorer.measure([job for result in results for job in result.predictions]))
    return [
        summarise(scorer, r.predictions, [*islice(measured, len(r.predictions))], method=r.method)
        for r in results
    ]


def _best_epoch_gain(scorer: Scorer, run: Run) -> dict[str, float | None]:
    """How much each metric would rise if each job reported its best epoch on its test videos."""
    names, gains = [metric.name for metric in scorer.metrics], []
    for job in run.jobs:
        epochs = job.folder.epoch_predictions() if job.record.tracked_epochs else []
        if not epochs or not scorer.labelled(job.predictions):
            return dict.fromkeys(names)
        measured = scorer.measure([job.predictions, *epochs], shifts=False)
        means = np.array([[table[:, 1].mean() for table in epoch.values()] for epoch in measured])
        gains.append(means.max(axis=0) - means[0])
    return dict(zip(names, np.mean(gains, axis=0).tolist(), strict=True)) if gains else {}


def groups(results: Sequence[Result], by: str | None = None) -> list[list[Result]]:
    """Results that may be ranked together, best first, and then the unranked by name."""

    def place(result: Result) -> tuple[bool, float, str]:
        estimate = result.estimates.get(by or result.metrics[0].name)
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
    estimate = result.estimates[metric]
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
