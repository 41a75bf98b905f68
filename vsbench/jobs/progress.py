"""Progress and time remaining: a bar on a terminal, else a line now and then."""

import json
import logging
import time
from collections.abc import Sequence

from tqdm import tqdm

from vsbench.jobs.job import Job

log = logging.getLogger("vsbench")
REFRESH_SECONDS, LINE_SECONDS = 1, 30
UNTRAINED_WEIGHT = 0.01


class Progress:
    def __init__(self, jobs: Sequence[Job]) -> None:
        self._jobs = jobs
        self._done = {job.id: 0.0 for job in jobs}
        self._epochs: dict[str, int] = {}
        self._ended = 0
        self._started = self._refreshed = self._logged = time.monotonic()
        self._read_epochs()
        self._resumed = self._share()
        layout = "{percentage:3.0f}% |{bar}| {desc}"
        self._bar = tqdm(total=1, bar_format=layout, leave=False, disable=None)

    def _read_epochs(self) -> None:
        for job in self._jobs:
            if self._done[job.id] < 1:
                try:
                    done, total = json.loads(job.folder.progress_file.read_bytes())
                except (OSError, ValueError):
                    continue
                total = max(total, self._epochs.get(job.info.method, 0))
                self._epochs[job.info.method] = total
                self._done[job.id] = done / (total + 1)

    def _share(self) -> float:
        weights = {job.id: 1 if job.trains else UNTRAINED_WEIGHT for job in self._jobs}
        return sum(weights[id] * done for id, done in self._done.items()) / sum(weights.values())

    def _status(self) -> str:
        share, elapsed = self._share(), time.monotonic() - self._started
        status = f"{self._ended}/{len(self._jobs)} jobs in {tqdm.format_interval(elapsed)}"
        if self._resumed < share < 1:
            left = elapsed * (1 - share) / (share - self._resumed)
            status += f", about {tqdm.format_interval(left)} left"
        return status

    def ended(self, job: Job, cause: str | None) -> None:
        self._done[job.id] = 1
        self._ended += 1
        self._logged = time.monotonic()
        self._bar.clear()
        if cause:
            log.warning("Failed: %s: %s", job, cause)
        elif job.trains:
            log.info("Done: %s (%s)", job, self._status())

    def tick(self) -> None:
        now = time.monotonic()
        if now - self._refreshed < REFRESH_SECONDS:
            return
        self._refreshed = now
        self._read_epochs()
        self._bar.n = self._share()
        self._bar.set_description_str(self._status())
        if self._bar.disable and now - self._logged > LINE_SECONDS:
            self._logged = now
            log.info("%s", self._status())

    def close(self) -> None:
        self._bar.close()
