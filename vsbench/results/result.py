"""One row of a table."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vsbench.api.arrays import Array
from vsbench.api.dataset import Dataset
from vsbench.api.errors import VsbenchError, some
from vsbench.api.metric import Metric
from vsbench.api.protocol import Protocol
from vsbench.data import collections
from vsbench.results.records import method_label
from vsbench.results.scoring import Measured, Predictions, Scorer
from vsbench.results.statistics import Difference, interval, shift_p_value

DEFAULT_METRICS = ("f1", "tau", "rho")
FLAT_BELOW = 0.1
"""Scores are flat if the median video's standard deviation is under this share of its mean."""


@dataclass(frozen=True)
class Estimate:
    """A metric's mean over videos, with all that is needed to read it."""

    value: float
    interval: tuple[float, float] | None
    chance: float
    p: float
    human: float | None
    per_video: dict[str, float] = field(repr=False)
    chance_per_video: dict[str, float] = field(repr=False)


@dataclass(kw_only=True)
class Result:
    """A method with its options, on one dataset, splits and protocol. Index it by JSON key."""

    method: str
    dataset: str
    protocol: Protocol
    n_videos: int
    estimates: dict[str, Estimate]
    """By metric. Empty if the videos have no labels."""
    splits: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    changed_options: dict[str, Any] = field(default_factory=dict)
    version: str | None = None
    supervised: bool | None = None
    checkpoint: str | None = None
    origin: str = "submitted"
    devices: list[str] = field(default_factory=list)
    seeds: int | None = None
    jobs: list[str] = field(default_factory=list)
    jobs_expected: int = 0
    stale: bool = False
    cpu_seconds: float | None = None
    """The mean of its jobs."""
    peak_memory_mb: int | None = None
    synthetic: bool = False
    score_mean: float | None = None
    score_sd: float | None = None
    flat: bool = False
    constant_videos: int = 0
    notices: list[str] = field(default_factory=list)
    ranking: str = ""
    """Hashes data, splits and protocol. Only results that share it are ranked together."""
    baseline: str | None = None
    comparisons: int = 0
    differences: dict[str, Difference] = field(default_factory=dict)
    best_epoch_gain: dict[str, float | None] = field(default_factory=dict)
    """By metric, if asked for. None unless every job has tracked epochs."""
    scorer: Scorer = field(repr=False, compare=False)
    predictions: Sequence[Predictions] = field(repr=False, compare=False)

    @property
    def partial(self) -> bool:
        return len(self.jobs) < self.jobs_expected

    @property
    def ranked(self) -> bool:
        return not (self.partial or self.stale or self.checkpoint == "test")

    @property
    def metrics(self) -> list[Metric]:
        return list(self.scorer.metrics)

    def metric(self, name: str) -> Metric:
        return next(metric for metric in self.metrics if metric.name == name)

    @property
    def label(self) -> str:
        return method_label(self.method, self.changed_options)

    def to_dict(self, per_video: bool = True) -> dict[str, Any]:
        row: dict[str, Any] = {key: getattr(self, key) for key in ("method", "dataset", "n_videos")}
        for metric in self.metrics:
            name, estimate = metric.name, self.estimates.get(metric.name)
            row[name] = estimate and estimate.value
            row[f"{name}_ci"] = estimate and estimate.interval and list(estimate.interval)
            row |= {
                f"{name}_{key}": estimate and getattr(estimate, key)
                for key in ("chance", "p", "human")
            }
        for name, change in self.differences.items():
            row |= {f"{name}_diff": change.value, f"{name}_diff_p": change.p}
            row[f"{name}_diff_ci"] = change.interval and list(change.interval)
        row |= {f"{name}_best_epoch_gain": gain for name, gain in self.best_epoch_gain.items()}
        row |= {"partial": self.partial, "protocol": dataclasses.asdict(self.protocol)}
        nested = {"estimates", "differences", "best_epoch_gain", "scorer", "predictions", *row}
        row |= {
            f.name: getattr(self, f.name) for f in dataclasses.fields(self) if f.name not in nested
        }
        if per_video:
            row["per_video"] = videos = defaultdict[str, dict[str, float]](dict)
            for name, estimate in self.estimates.items():
                for id, value in estimate.per_video.items():
                    videos[id] |= {name: value, f"{name}_chance": estimate.chance_per_video[id]}
        return row

    def __getitem__(self, key: str) -> Any:
        row = self.to_dict(per_video=key == "per_video")
        if key not in row:
            measured = some(metric.name for metric in self.metrics)
            raise VsbenchError(
                f"this result, made with metrics={measured}, has no key {key!r}. See to_dict()"
            )
        return row[key]

    __iter__ = None  # or Python would iterate by indexing with 0, 1, ...


def summarise(
    scorer: Scorer, jobs: Sequence[Predictions], measured: Sequence[Measured], /, **facts: Any
) -> Result:
    """Average each video's repeats, and then the videos."""
    dataset = scorer.dataset
    tested = {id for job in jobs for id in job}
    ids = [
        id for id in dataset.ids if id in tested and id not in scorer.inventory.without_summaries
    ]
    position = {id: row for row, id in enumerate(ids)}
    rows = np.array([position[id] for job in jobs for id in scorer.labelled(job)], int)
    estimates = {}
    for metric in scorer.metrics if ids else ():
        sums = np.zeros((len(ids), scorer.shifts + 2))
        np.add.at(sums, rows, np.concatenate([tables[metric.name] for tables in measured]))
        estimates[metric.name] = _estimate(ids, sums / np.bincount(rows)[:, None])

    notices = [*_dataset_notices(dataset), *facts.pop("notices", [])]
    if unlabelled := len(tested) - len(ids):
        notices.append(
            f"Metrics need labels, and {unlabelled} of the {len(tested)} videos have none. "
            "Add them with `vsbench data import`."
        )
    return Result(
        dataset=dataset.name,
        protocol=scorer.protocol,
        n_videos=len(ids) or len(tested),
        estimates=estimates,
        synthetic=dataset.synthetic,
        notices=notices,
        scorer=scorer,
        predictions=jobs,
        **_spread(jobs),
        **facts,
    )


def _estimate(ids: list[str], table: Array) -> Estimate:
    human, values, chance = table[:, 0], table[:, 1], table[:, 2:].mean(axis=1)
    return Estimate(
        value=float(values.mean()),
        interval=interval(values),
        chance=float(chance.mean()),
        p=shift_p_value(table[:, 1:]),
        human=None if np.isnan(human).all() else float(np.nanmean(human)),
        per_video=dict(zip(ids, values.tolist(), strict=True)),
        chance_per_video=dict(zip(ids, chance.tolist(), strict=True)),
    )


def _spread(jobs: Sequence[Predictions]) -> dict[str, Any]:
    videos = [(id, scores) for job in jobs for id, scores in job.items()]
    if not videos:
        return {}
    peaks = np.array([scores.max() or 1 for _, scores in videos])
    scaled = (
        scores / peak for (_, scores), peak in zip(videos, peaks, strict=True)
    )  # cannot overflow
    means, spreads = np.array([(values.mean(), values.std()) for values in scaled]).T
    return {
        "score_mean": float((means * (peaks / len(peaks))).sum()),
        "score_sd": float((spreads * (peaks / len(peaks))).sum()),
        "flat": bool(np.median(spreads / np.where(means > 0, means, 1)) < FLAT_BELOW),
        "constant_videos": len(
            {id for (id, _), sd in zip(videos, spreads, strict=True) if sd == 0}
        ),
    }


def _dataset_notices(dataset: Dataset) -> list[str]:
    notices = (
        ["This data is synthetic: it says nothing about real videos."] if dataset.synthetic else []
    )
    if dataset.missing:
        whole = collections.NAMES.get(str(dataset.collection), dataset.collection)
        total = len(dataset.ids) + len(dataset.missing)
        notices.append(f"{dataset.name} has {len(dataset.ids)} of {whole}'s {total} videos.")
    return notices
