"""Checking a request in full, before any training, and turning it into jobs."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from vsbench.api.dataset import Dataset
from vsbench.api.digest import digest
from vsbench.api.errors import VsbenchError, some, unknown
from vsbench.api.files import PathLike
from vsbench.api.method import BaseMethod, SupervisedMethod
from vsbench.data.inventory import Inventory, take_inventory
from vsbench.data.splits import Splits, make_splits
from vsbench.registry import Registry
from vsbench.results.records import DataInfo, Experiment, MethodInfo
from vsbench.results.store import Store
from vsbench.run.job import Job, Settings
from vsbench.training.fitting import uses_torch


def configure(
    registry: Registry, names: Sequence[str], options: Mapping[str, Any]
) -> list[BaseMethod]:
    """An option goes to each method that has it; METHOD.OPTION goes to that method alone."""
    classes = {name: registry.method(name) for name in names}
    given: dict[str, dict[str, Any]] = {name: {} for name in classes}
    for key in sorted(options, key=lambda key: "." in key):
        target, _, option = key.rpartition(".")
        if target and target not in classes:
            raise unknown("method of this run", target, classes)
        fields = {n: cls.Options.model_fields for n, cls in classes.items() if target in ("", n)}
        takers = [name for name in fields if option in fields[name]]
        if not takers:
            known = dict.fromkeys(field for name in fields for field in fields[name])
            raise unknown(f"{some(fields)} option", option, known)
        for name in takers:
            given[name][option] = options[key]
    return [cls(**given[name]) for name, cls in classes.items()]


class Benchmark:
    """A checked dataset with its splits."""

    def __init__(
        self, registry: Registry, store: Store, dataset: PathLike, splits: PathLike
    ) -> None:
        self.registry, self.store = registry, store
        self.dataset: Dataset = registry.dataset(dataset)
        named = isinstance(dataset, str) and dataset in registry.entries["dataset"]
        self.path = None if named else Path(dataset).resolve()
        self.inventory = take_inventory(self.dataset)
        self.splits: Splits = make_splits(
            splits, self.dataset, partial(registry.sibling, self.dataset)
        )
        names = sorted({name for fold in self.splits.folds for name in fold.extra})
        self.extra: dict[str, Inventory] = {
            name: take_inventory(registry.dataset(name)) for name in names
        }

        for name, other in self.extra.items():
            if other.width != self.inventory.width:
                raise VsbenchError(
                    f"the feature spaces of {self.dataset.name} and {name} differ: "
                    f"{self.inventory.width} and {other.width} dimensions"
                )
        tested = (id for fold in self.splits.folds for id in fold.test)
        if untestable := [id for id in tested if id in self.inventory.without_shots]:
            raise VsbenchError(
                f"{self.path or self.dataset.name} serves for training only: {some(untestable, 3)} "
                "cannot be tested without shots (the key change_points)"
            )

    def data_info(self, supervised: bool) -> DataInfo:
        parts = [
            (found.timelines, found.features, found.labels if supervised else None)
            for found in (self.inventory, *self.extra.values())
        ]
        return DataInfo(
            name=self.dataset.name,
            timelines=self.inventory.timelines,
            features=self.inventory.features,
            content=digest(parts),
            feature_space=self.dataset.feature_space,
            n_features=self.inventory.width,
        )

    def experiment(self, method: BaseMethod, seeds: int) -> Experiment:
        supervised = isinstance(method, SupervisedMethod)
        if method.trains():
            self._check_training_videos(method.name, supervised)
        if method.checkpoint not in ("none", "last", "training", "validation"):
            raise VsbenchError(f"{method.name}: checkpoint must be last, training or validation")
        return Experiment(
            method=method.name,
            version=str(method.version),
            options=method.options.model_dump(mode="json"),
            changed_options=method.options.model_dump(mode="json", exclude_defaults=True),
            supervised=supervised,
            checkpoint=method.checkpoint if method.trains() else "none",
            source=self.registry.source("method", method.name),
            dataset=self.data_info(supervised),
            location=self.store.relative(self.path) if self.path else None,
            splits=self.splits,
            seeds=seeds,
        )

    def _check_training_videos(self, name: str, supervised: bool) -> None:
        for number, fold in enumerate(self.splits.folds):
            if not fold.train and not fold.extra:
                raise VsbenchError(f"{name} needs training videos, and fold {number} has none")
            sides = [
                (self.inventory, fold.train),
                *((self.extra[n], ids) for n, ids in fold.extra.items()),
            ]
            unlabelled = [id for found, ids in sides for id in ids if id in found.without_labels]
            if supervised and unlabelled:
                raise VsbenchError(
                    f"{name} needs labels, and {self.dataset.name} has none for "
                    f"{some(unlabelled, 3)}. "
                    "Add them with `vsbench data import`"
                )

    def jobs(
        self, experiment: Experiment, grid: Sequence[tuple[int, int]], settings: Settings
    ) -> list[Job]:
        for fold, _ in grid:
            if not 0 <= fold < len(self.splits.folds):
                last = len(self.splits.folds) - 1
                raise VsbenchError(
                    f"there is no fold {fold}: {self.splits.name} has folds 0 to {last}"
                )
        cls = self.registry.method(experiment.method)
        jobs = [
            Job(
                folder=self.store.job(experiment.job_id(fold, seed)).path,
                info=MethodInfo(**dict(experiment)),
                trains=cls.trains(),
                uses_torch=uses_torch(cls),
                plugins=self.registry.files,
                dataset=str(self.path or self.dataset.name),
                data=experiment.dataset,
                fold=fold,
                videos=self.splits.folds[fold],
                seed=seed,
                settings=settings,
            )
            for fold, seed in grid
        ]
        for job in jobs:
            job.keep_stored_precision()
        return jobs
