"""What is stored about an experiment and about each of its jobs."""

import re
from typing import Any, Literal

import pydantic

from vsbench.api.digest import digest
from vsbench.api.method import CheckpointRule
from vsbench.data.splits import Splits

SCHEMA_VERSION = 1


def slug(name: str) -> str:
    """A name as part of a file name."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:40] or "unnamed"


def method_label(name: str, changed_options: dict[str, Any]) -> str:
    """The method's name with the options that are not its defaults."""
    return " ".join([name, *(f"{key}={value}" for key, value in changed_options.items())])


class Stored(pydantic.BaseModel):
    schema_version: int = SCHEMA_VERSION

    @pydantic.field_validator("schema_version")
    @classmethod
    def _known(cls, version: int) -> int:
        if version > SCHEMA_VERSION:
            raise ValueError("it was written by a newer vsbench")
        return version


class MethodInfo(Stored):
    method: str
    version: str
    options: dict[str, Any]
    supervised: bool
    checkpoint: CheckpointRule
    origin: Literal["vsbench", "submitted"] = "vsbench"
    source: str | None = None
    """A hash of the plugin's code. An experiment without one accepts jobs of any source."""


class DataInfo(pydantic.BaseModel):
    name: str
    timelines: str
    features: str
    content: str
    """A hash of all that the method was given: labels count only if it is supervised."""
    feature_space: str | None
    n_features: int


class Experiment(MethodInfo):
    """One method with its options on one dataset's splits. It lists the jobs that make it whole."""

    changed_options: dict[str, Any] = {}
    dataset: DataInfo
    location: str | None = None
    """The dataset's file, relative to the runs folder. None for a dataset that has a name."""
    splits: Splits
    seeds: int

    id: str = ""
    jobs: list[list[str]] = []
    """Each seed's job ids, by fold."""

    @pydantic.model_validator(mode="after")
    def _named(self) -> "Experiment":
        """Ids are made once. Those that were stored are kept, whatever would be made today."""
        identity = digest(self.method, self.version, self.options, self.dataset.content)
        folds = [digest(fold.model_dump()) for fold in self.splits.folds]
        self.id = self.id or f"{slug(self.method)}-{digest(identity, folds)}"
        self.jobs = self.jobs + [
            [f"{slug(self.method)}-{digest(identity, fold, seed)}" for fold in folds]
            for seed in range(len(self.jobs), self.seeds)
        ]
        return self

    @property
    def label(self) -> str:
        return method_label(self.method, self.changed_options)

    def job_id(self, fold: int, seed: int) -> str:
        return self.jobs[seed][fold]

    def but(self, **changes: Any) -> "Experiment":
        return Experiment(**dict(self) | changes)

    def grid(self, folds: list[int] | None = None) -> list[tuple[int, int]]:
        """Each job's (fold, seed), first seeds first."""
        numbers = folds or range(len(self.splits.folds))
        return [(fold, seed) for seed in range(self.seeds) for fold in numbers]


class Record(MethodInfo):
    """How one job's predictions were made. Holds no user name, host name or absolute path."""

    job: str
    dataset: DataInfo
    fold: int
    seed: int
    predictions: str
    """A hash of the stored scores."""
    device: str
    hardware: str | None = None
    precision: str | None = None
    seconds: dict[str, float] = {}
    peak_memory_mb: int | None = None
    packages: dict[str, str] = {}
    tracked_epochs: bool = False
