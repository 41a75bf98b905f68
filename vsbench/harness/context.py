"""The context that methods train in: history, checkpoints and resumption."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, SupportsFloat

import numpy as np

from vsbench._util.errors import VsbenchError
from vsbench.api.context import Context
from vsbench.harness.randomness import random_state, seed_globals, set_random_state

# Hundreds of epochs of under a second would otherwise write gigabytes.
LARGE_CHECKPOINT, SECONDS_BETWEEN_LARGE_CHECKPOINTS = 8 * 2**20, 2


class TrainingContext(Context):
    """`after_epoch(loop, epoch, n)` runs before each checkpoint, and leaves no trace in it."""

    def __init__(
        self,
        seed: int,
        device: str,
        folder: Path | None = None,
        after_epoch: Callable[[int, int, int], None] | None = None,
    ) -> None:
        seed_globals(seed)
        self.device, self.rng = device, np.random.default_rng(seed)
        self.history: list[dict[str, float]] = []
        self.resumed_seconds = 0.0
        self._folder, self._after_epoch = folder, after_epoch
        self._loops = 0
        self._sums: dict[str, Any] = {}
        self._counts: Counter[str] = Counter()

    def log(self, **scalars: SupportsFloat) -> None:
        for name, value in scalars.items():
            summand = value.detach() if hasattr(value, "detach") else float(value)
            self._sums[name] = self._sums.get(name, 0) + summand
            self._counts[name] += 1

    def close_row(self, **position: float) -> None:
        """Move what was logged since the last row into the history."""
        means = {name: float(total) / self._counts[name] for name, total in self._sums.items()}
        self._sums.clear()
        self._counts.clear()
        for name, mean in means.items():
            if not math.isfinite(mean):
                where = f" in epoch {position['epoch']}" if position else ""
                raise VsbenchError(f"training diverged{where}: {name} is {mean}")
        if means or position:
            self.history.append(means | position)

    def epochs(self, n: int, **state: Any) -> Iterator[int]:
        from vsbench.harness import checkpoints

        self.close_row()
        loop, done = self._loops, 0
        self._loops += 1
        path = self._folder / f"loop-{loop}.pt" if self._folder else None
        if path and checkpoints.is_intact(path):  # else this loop starts again
            saved = checkpoints.load(path)
            checkpoints.restore(state, saved["state"], self.device)
            set_random_state(saved["random"], self.rng, self.device)
            done, self.history = saved["done"], saved["history"]
            self.resumed_seconds = sum(row.get("seconds", 0) for row in self.history)
            del saved
        started, next_save = time.perf_counter(), 0.0
        for epoch in range(done, n):
            yield epoch
            self.close_row(loop=loop, epoch=epoch, seconds=time.perf_counter() - started)
            started = time.perf_counter()  # so that the next row includes this checkpoint
            random = random_state(self.rng, self.device)
            if self._after_epoch:
                self._after_epoch(loop, epoch, n)
                set_random_state(random, self.rng, self.device)
            if path and (epoch + 1 == n or time.monotonic() >= next_save):
                progress = {"done": epoch + 1, "history": self.history, "random": random}
                checkpoints.save(path, progress | {"state": checkpoints.capture(state)})
                if path.stat().st_size > LARGE_CHECKPOINT:
                    next_save = time.monotonic() + SECONDS_BETWEEN_LARGE_CHECKPOINTS
