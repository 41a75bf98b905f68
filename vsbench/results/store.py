"""A runs folder: experiments/ID.json, jobs/ID/ and a cache of metrics."""

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pydantic

from vsbench.api.arrays import Array
from vsbench.api.digest import digest
from vsbench.api.errors import VsbenchError, about
from vsbench.api.files import PathLike, atomic, write_text
from vsbench.data.score_files import DAMAGED_ARCHIVE, unpack
from vsbench.results.records import Experiment, Record

M = TypeVar("M", bound=pydantic.BaseModel)


def validated(model: type[M], content: Any) -> M:
    try:
        return model.model_validate(content)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "its content"
        raise VsbenchError(f"{place}: {problem['msg']}") from error


def read_model(model: type[M], path: Path) -> M:
    with about(path, OSError, ValueError):
        return validated(model, json.loads(path.read_bytes()))


def predictions_digest(predictions: Mapping[str, Array]) -> str:
    return digest(
        *(part for id, scores in predictions.items() for part in (id, scores.astype(float)))
    )


def write_predictions(path: Path, predictions: Mapping[str, Array]) -> None:
    """All scores end to end, in float32 where that changes none of them."""
    scores = np.concatenate(list(predictions.values()))
    with np.errstate(over="ignore"):
        narrow = scores.astype(np.float32)
    with atomic(path) as partial:
        np.savez_compressed(
            partial,
            ids=list(predictions),
            lengths=[len(values) for values in predictions.values()],
            scores=narrow if np.array_equal(narrow, scores) else scores,
        )


def read_predictions(path: Path) -> dict[str, Array]:
    with about(path, *DAMAGED_ARCHIVE), np.load(path, allow_pickle=False) as stored:
        return unpack(stored)


class JobFolder:
    """record.json is written last, and is the only sign that the job is complete."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.record_file = path / "record.json"
        self.predictions_file = path / "predictions.npz"
        self.weights_file = path / "weights.pt"
        self.history_file = path / "history.json"
        self.progress_file = path / "progress.json"
        self.error_file = path / "error.log"
        self.epochs_folder = path / "epochs"

    def record(self) -> Record | None:
        return read_model(Record, self.record_file) if self.record_file.exists() else None

    def predictions(self, record: Record) -> dict[str, Array]:
        predictions = read_predictions(self.predictions_file)
        if predictions_digest(predictions) != record.predictions:
            raise VsbenchError(
                f"{self.predictions_file}: the scores differ from those of its record"
            )
        return predictions

    def history(self) -> list[dict[str, float]]:
        return json.loads(self.history_file.read_bytes()) if self.history_file.exists() else []

    def epoch_predictions(self) -> list[dict[str, Array]]:
        return [read_predictions(path) for path in sorted(self.epochs_folder.glob("[0-9]*.npz"))]

    def complete(self, record: Record, predictions: Mapping[str, Array]) -> None:
        write_predictions(self.predictions_file, predictions)
        write_text(self.record_file, record.model_dump_json(indent=1) + "\n")

    def replace_with(
        self, draft: "JobFolder", record: Record, predictions: Mapping[str, Array]
    ) -> None:
        """Complete the job with the files of `draft`, a folder inside this one."""
        self.record_file.unlink(missing_ok=True)
        for old in set(self.path.iterdir()) - {draft.path}:
            shutil.rmtree(old) if old.is_dir() else old.unlink()
        for new in list(draft.path.glob("[!.]*")):
            new.rename(self.path / new.name)
        shutil.rmtree(draft.path)
        self.complete(record, predictions)


class Store:
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).resolve()
        self.cache = self.folder / "cache"

    def job(self, id: str) -> JobFolder:
        return JobFolder(self.folder / "jobs" / id)

    def experiment_file(self, experiment: Experiment) -> Path:
        return self.folder / "experiments" / f"{experiment.id}.json"

    def experiments(self) -> list[Experiment]:
        return [
            read_model(Experiment, path)
            for path in sorted(self.folder.glob("experiments/[!.]*.json"))
        ]

    def declare(self, experiment: Experiment) -> None:
        """Seeds once asked for stay expected, so that a failed seed cannot vanish from a mean."""
        path = self.experiment_file(experiment)
        if path.exists() and (before := read_model(Experiment, path)).source == experiment.source:
            experiment = experiment.but(seeds=max(before.seeds, experiment.seeds))
        write_text(path, experiment.model_dump_json() + "\n")

    def finished(self, experiment: Experiment, fold: int, seed: int) -> Record | None:
        record = self.job(experiment.job_id(fold, seed)).record()
        return record if record and experiment.source in (None, record.source) else None

    def relative(self, path: Path) -> str:
        return os.path.relpath(path.resolve(), self.folder)

    def dataset_spec(self, experiment: Experiment) -> PathLike:
        if experiment.location is None:
            return experiment.dataset.name
        return Path(os.path.normpath(self.folder / experiment.location))
