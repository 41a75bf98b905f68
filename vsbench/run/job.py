"""What a worker is told."""

from pathlib import Path

import pydantic

from vsbench.api.errors import VsbenchError
from vsbench.data.splits import Fold
from vsbench.results.records import DataInfo, MethodInfo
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
    plugins: list[Path]
    dataset: str
    """A registered name or an absolute path."""
    data: DataInfo
    fold: int
    videos: Fold
    seed: int
    settings: Settings
    slot: int = 0
    """Workers in different slots take turns over the machine's GPUs."""

    def __str__(self) -> str:
        return f"{self.info.method} on {self.data.name}, fold {self.fold}, seed {self.seed}"

    def is_done(self) -> bool:
        """Whether an intact result of the same source, made as asked, is stored."""
        folder = JobFolder(self.folder)
        record = folder.record()
        if record is None or record.source != self.info.source:
            return False
        try:
            folder.predictions(record)
        except VsbenchError:
            return False
        return not self.trains or (
            self.settings.precision in ("auto", record.precision)
            and (record.tracked_epochs or not self.settings.track_epochs)
        )
