"""A runs folder: experiments/ID.json, jobs/ID/ and a cache."""

import contextlib
import json
import os
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from vsbench._util.cache import Cache
from vsbench._util.digest import file_sha256
from vsbench._util.errors import VsbenchError
from vsbench._util.files import PathLike, absolute, write_text
from vsbench._util.models import M, validated
from vsbench.data.formats.predictions import Predictions, read_predictions, write_predictions
from vsbench.provenance.code import Code
from vsbench.store import keys, migrations
from vsbench.store.records import Experiment, Record


class Damaged(VsbenchError):
    """A stored file that cannot be what was written. It costs its own job, and no other."""


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except migrations.NewerSchema as error:
        raise VsbenchError(f"{path}: {error}") from error
    except (VsbenchError, ValueError, KeyError, TypeError) as error:
        if isinstance(error.__cause__, PermissionError):
            raise
        cause = str(error).removeprefix(f"{path}: ")
        raise Damaged(f"{path} is damaged: {cause}") from error


def _read(model: type[M], path: Path) -> M:
    with _reading(path):
        return validated(model, migrations.upgraded(json.loads(path.read_bytes())))


class JobFolder:
    """A job is complete if it has a record. A new result is built in a draft, and swapped in."""

    def __init__(self, path: Path) -> None:
        self.path, self.id = path, path.name
        self.progress_file = path / "progress.json"
        self.error_file = path / "error.log"
        self.redo_file = path / "redo"
        self._aside = path.with_name(f".{path.name}.replaced")

    def _file(self, name: str) -> Path:
        """Halfway through a swap, the earlier result lies aside."""
        swapping = self._aside.exists() and not (self.path / "record.json").exists()
        return (self._aside if swapping else self.path) / name

    @property
    def record_file(self) -> Path:
        return self._file("record.json")

    @property
    def weights_file(self) -> Path:
        arrays = self._file("weights.npz")
        return arrays if arrays.exists() else self._file("weights.pt")

    def lock(self) -> FileLock:
        """The system frees it if its holder dies."""
        return FileLock(self.path.with_name(f"{self.id}.lock"))

    def record(self) -> Record | None:
        return _read(Record, self.record_file) if self.record_file.exists() else None

    def code(self) -> Code:
        with _reading(path := self._file("code.json")):
            return validated(Code, json.loads(path.read_bytes()) if path.exists() else None)

    def predictions(self, record: Record) -> Predictions:
        with _reading(path := self._file("predictions.npz")):
            predictions = read_predictions(path)
            if predictions.digest != record.predictions:
                raise VsbenchError("the scores differ from those of its record")
        return predictions

    def check_files(self, record: Record) -> None:
        """A file that is gone was deleted to save space, and is no damage."""
        for name, content in record.files.items():
            if (path := self._file(name)).exists() and file_sha256(path)[:16] != content:
                raise Damaged(f"{path} is damaged")
        if self.weights_file.exists() and not zipfile.is_zipfile(self.weights_file):
            raise Damaged(f"{self.weights_file} is damaged")

    def history(self) -> list[dict[str, float]]:
        with _reading(path := self._file("history.json")):
            return json.loads(path.read_bytes()) if path.exists() else []

    def epoch_predictions(self) -> list[Predictions]:
        return list(map(read_predictions, sorted(self._file("epochs").glob("[0-9]*.npz"))))

    def write_history(self, history: list[dict[str, float]]) -> None:
        write_text(self.path / "history.json", json.dumps(history))

    def write_epoch(self, loop: int, epoch: int, predictions: Predictions) -> None:
        write_predictions(self.path / f"epochs/{loop:02}-{epoch:06}.npz", predictions)

    def write_record(self, record: Record, code: Code | None = None) -> None:
        if code:
            write_text(self.path / "code.json", code.model_dump_json(indent=1) + "\n")
        write_text(self.path / "record.json", record.model_dump_json(indent=1) + "\n")

    def complete(self, record: Record, predictions: Predictions, code: Code | None = None) -> None:
        """For a draft, or a folder that no experiment lists yet."""
        others = ["weights.pt", "weights.npz", "history.json", "epochs/[0-9]*.npz"]
        files = (file for pattern in others for file in sorted(self.path.glob(pattern)))
        hashes = {file.relative_to(self.path).as_posix(): file_sha256(file)[:16] for file in files}
        write_predictions(self.path / "predictions.npz", predictions)
        self.write_record(record.model_copy(update={"files": hashes}), code)

    def draft(self, kind: str) -> "JobFolder":
        """The one draft of this kind, with what an interrupted attempt left in it."""
        self.recover()
        path = self.path / f"draft-{kind}"
        for other in set(self.path.glob("draft-*")) - {path}:
            shutil.rmtree(other)
        path.mkdir(parents=True, exist_ok=True)
        return JobFolder(path)

    def replace_with(self, draft: "JobFolder") -> None:
        """Nothing is deleted until the complete draft is on the disk and in its place."""
        for file in draft.path.rglob("*.*"):
            with file.open("rb") as opened:
                os.fsync(opened.fileno())
        self.path.rename(self._aside)
        try:
            (self._aside / draft.id).rename(self.path)
        finally:
            self.recover()

    def recover(self) -> None:
        """Finish or undo an interrupted swap. Only for the holder of the lock."""
        if self._aside.exists() and not (self.path / "record.json").exists():
            shutil.rmtree(self.path, ignore_errors=True)
            self._aside.rename(self.path)
        shutil.rmtree(self._aside, ignore_errors=True)

    def is_busy(self) -> bool:
        try:
            with self.lock().acquire(timeout=0):
                return False
        except Timeout:
            return True

    def remove(self) -> None:
        for folder in (self._aside, self.path):
            if folder.exists():
                (folder / "record.json").unlink(missing_ok=True)
                shutil.rmtree(folder)
        Path(self.lock().lock_file).unlink(missing_ok=True)


class Store:
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).resolve()
        self.cache = Cache(self.folder / "cache")
        self._named: dict[str, str] | None = None
        self.damage: dict[Path, Damaged] = {}
        """The experiment files that could not be read."""

    def job(self, id: str) -> JobFolder:
        if id != Path(id).name or id.startswith("."):
            raise VsbenchError(f"{self.folder} lists {id!r}, which is not a job's name")
        return JobFolder(self.folder / "jobs" / id)

    def job_ids(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("jobs/[!.]*") if path.is_dir())

    def job_id(self, key: str, name: str) -> str:
        """`name`, unless the job has one already, from a dataset that was called otherwise."""
        if self._named is None:
            self._named = {id.rpartition("_")[2]: id for id in self.job_ids()}
        return self._named.setdefault(key[: keys.IN_NAMES], name)

    def experiment_file(self, id: str) -> Path:
        return self.folder / "experiments" / f"{id}.json"

    def experiments(self) -> list[Experiment]:
        found = []
        for path in sorted(self.folder.glob("experiments/[!.]*.json")):
            try:
                found.append(_read(Experiment, path).but(id=path.stem))
            except Damaged as error:
                self.damage[path] = error
        return found

    def declare(self, experiment: Experiment) -> None:
        """Seeds once asked for stay expected, so that a failed seed cannot vanish from a mean."""
        path = self.experiment_file(experiment.id)
        with contextlib.suppress(FileNotFoundError, Damaged):
            before = _read(Experiment, path)
            if before.source == experiment.source:
                experiment = experiment.but(jobs=experiment.jobs + before.jobs[experiment.seeds :])
            if before.but(id=experiment.id) == experiment:
                return
        self.write(experiment)

    def write(self, experiment: Experiment) -> None:
        text = experiment.model_dump_json(exclude={"id"})
        write_text(self.experiment_file(experiment.id), text + "\n")

    def unlisted(self, ids: Iterable[str], without: Iterable[Experiment] = ()) -> list[str]:
        """Those of these jobs that no experiment lists, once the given ones are gone."""
        gone = {experiment.id for experiment in without}
        listed = {id for e in self.experiments() if e.id not in gone for id in e.all_job_ids}
        return [] if self.damage else [id for id in dict.fromkeys(ids) if id not in listed]

    def dataset_spec(self, experiment: Experiment) -> str | Path:
        if experiment.location is None:
            return experiment.dataset
        return absolute(experiment.location, self.folder)
