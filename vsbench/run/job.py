"""What a worker is told."""

from pathlib import Path

import pydantic

from vsbench.api.errors import VsbenchError
from vsbench.data.splits import Fold
from vsbench.results.records import DataInfo, MethodInfo, Record
from vsbench.results.store import JobFolder


class Settings(pydantic.BaseModel):
    """How jobs run. None of it is part of a job's id."""

    device: str = "auto"
    precision: str = "auto"
    track_epochs: bool = False


class Job(pydantic.BaseModel):
    folder: Path
    info: MethodInfo
    trains: bool
    uses_torch: bool
    plugins: list[Path]
    dataset: str
    """A registered name or an absolute path."""
    data: DataInfo
    fold: int
    videos: Fold
    seed: int
    settings: Settings
    slot: int = 0
    """Jobs in different slots take turns over the machine's GPUs."""

    def __str__(self) -> str:
        return f"{self.info.method} on {self.data.name}, fold {self.fold}, seed {self.seed}"

    def stored(self) -> Record | None:
        """The record of an intact result of the same source."""
        folder = JobFolder(self.folder)
        record = folder.record()
        if record is None or record.source != self.info.source:
            return None
        try:
            folder.predictions(record)
        except VsbenchError:
            return None
        return record

    def is_done(self) -> bool:
        if (record := self.stored()) is None:
            return False
        if record.tracked_epochs or not self.settings.track_epochs:
            return True
        return not any("epoch" in row for row in JobFolder(self.folder).history())

    def keep_stored_precision(self) -> None:
        """One job has one result, so another precision would replace it."""
        record = self.stored() if self.trains else None
        if record is None or "torch" not in record.packages:
            return
        if self.settings.precision not in ("auto", record.precision):
            raise VsbenchError(
                f"{self} is already stored in {record.precision}. "
                f"Give another --runs folder for {self.settings.precision}"
            )
        if record.precision == "float32":  # bfloat16 is what "auto" picks wherever it can
            self.settings = self.settings.model_copy(update={"precision": "float32"})
