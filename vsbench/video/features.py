"""From a video file to features."""

import logging
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from tqdm import tqdm

from vsbench._util.arrays import Array
from vsbench._util.errors import VsbenchError, about
from vsbench._util.limits import check_limit
from vsbench.api.extractor import Encoder
from vsbench.api.video import Video
from vsbench.data.spaces import STEPS_PER_SECOND, FeatureSpace
from vsbench.evaluation.segmentation import find_shots
from vsbench.video.containers import open_media
from vsbench.video.decoding import Frames

log = logging.getLogger("vsbench")
BATCH = 8
TIME_TOLERANCE = 1e-3  # containers round timestamps to milliseconds


@dataclass(frozen=True)
class Recipe:
    """How features are made. Its `space` says so in full, and is stored with data and weights."""

    extractor: str
    encoder: Encoder
    stride: int | None

    def __post_init__(self) -> None:
        if self.stride is not None and self.stride < 1:
            raise VsbenchError("--stride must be at least 1")

    @property
    def space(self) -> str:
        model, size = self.encoder.model, self.encoder.size
        return FeatureSpace.of_extractor(self.extractor, model, size, self.stride).text


@dataclass(frozen=True)
class Extracted:
    video: Video
    times: Array
    """The start of each frame and the end of the last, in seconds."""


def _sampled(frames: Frames, recipe: Recipe, picks: list[int], name: str) -> Iterator[Array]:
    """The sampled frames at the network's size. Their numbers are added to `picks`."""
    next_step, layout = 0, "{desc} {percentage:3.0f}% |{bar}| {remaining} left"
    with tqdm(
        desc=name, total=frames.expected_seconds, bar_format=layout, leave=False, disable=None
    ) as bar:
        for index, (time, frame) in enumerate(frames):
            by_time = math.floor((time + TIME_TOLERANCE) * STEPS_PER_SECOND)
            step = index // recipe.stride if recipe.stride else by_time
            if step >= next_step:
                next_step = step + 1
                picks.append(index)
                check_limit("steps", len(picks))
                bar.update(min(time, bar.total or time) - bar.n)
                yield frames.upright_rgb(frame, *recipe.encoder.size)


def _encoded(pictures: Iterator[Array], encoder: Encoder) -> Array:
    """The network works on one batch while the next is decoded."""
    # One growing buffer: thousands of small results would pin the freed memory between them.
    rows, count = bytearray(), 0

    def encode(batch: Array) -> None:
        rows.extend(np.asarray(encoder.encode(batch), np.float32).tobytes())

    with ThreadPoolExecutor(1) as network:
        pending = network.submit(lambda: None)
        while batch := list(islice(pictures, BATCH)):
            pending.result()
            pending, count = network.submit(encode, np.stack(batch)), count + len(batch)
        pending.result()
    return np.frombuffer(rows, np.float32).reshape(count, -1)


def extract_video(path: Path, id: str, recipe: Recipe) -> Extracted:
    with about(path, av.FFmpegError, OSError), open_media(path) as container:
        frames, picks = Frames(container), list[int]()
        features = _encoded(_sampled(frames, recipe, picks, path.name), recipe.encoder)
        if frames.skipped:
            log.warning("%s: %d damaged packet(s) were passed over.", path, len(frames.skipped))
        times = frames.bounds()
        details: dict[str, Any] = {"title": path.stem, "times": times[picks]}
        steps = np.array(picks)
        video = Video(id=id, n_frames=len(times) - 1, picks=steps, features=features, **details)
        return Extracted(find_shots(video, times[-1]), times)
