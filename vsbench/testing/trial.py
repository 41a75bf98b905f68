"""Training and scoring a method on tiny generated videos, as a job would."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vsbench.api.arrays import Array
from vsbench.api.method import BaseMethod
from vsbench.data.demo import generate
from vsbench.training import fitting
from vsbench.training.loop import TrainingContext

MOST_EPOCHS = 3
SEED = 1


class ShortContext(TrainingContext):
    def epochs(self, n: int, **state: Any) -> Iterator[int]:
        return super().epochs(min(n, MOST_EPOCHS), **state)


@dataclass(frozen=True)
class Trial:
    cls: type[BaseMethod]
    options: Mapping[str, Any] = field(default_factory=dict)
    width: int = 512
    training_steps: Sequence[int] = (24, 17, 70, 12, 20)
    test_steps: Sequence[int] = (21, 64, 21)
    device: str = "cpu"

    def build(
        self, folder: Path | None = None, after_epoch: Callable[[int, int, int], None] | None = None
    ) -> tuple[BaseMethod, ShortContext]:
        return fitting.prepare(
            self.cls,
            self.options,
            self.width,
            lambda: ShortContext(SEED, self.device, folder, after_epoch),
        )

    def train(
        self, folder: Path | None = None, after_epoch: Callable[[int, int, int], None] | None = None
    ) -> BaseMethod:
        method, ctx = self.build(folder, after_epoch)
        made = (
            generate(f"train_{i}", steps, self.width) for i, steps in enumerate(self.training_steps)
        )
        examples = {example.video.id: example for example in made}
        fitting.fit(
            method,
            list(examples),
            lambda id: examples[id].video,
            lambda id: examples[id].labels,
            ctx,
        )
        return method

    def score(self, method: BaseMethod, backwards: bool = False) -> dict[str, Array]:
        videos = [
            generate(f"test_{i}", steps, self.width).video
            for i, steps in enumerate(self.test_steps)
        ]
        ordered = reversed(videos) if backwards else videos
        return {video.id: fitting.predict(method, video, SEED, self.device) for video in ordered}

    def run(self) -> dict[str, Array]:
        return self.score(self.train())
