"""From a video file to features."""

import logging
import math
import re
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from tqdm import tqdm

from vsbench.api.arrays import Array
from vsbench.api.errors import VsbenchError, about
from vsbench.api.extractor import Encoder
from vsbench.api.limits import check_limit
from vsbench.api.video import Video
from vsbench.video.containers import open_media
from vsbench.video.decoding import Frames
from vsbench.video.segmentation import find_shots

log = logging.getLogger("vsbench")
STEPS_PER_SECOND = 2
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
        sampling = (
            f"every {self.stride} frames" if self.stride else f"{STEPS_PER_SECOND} frames a second"
        )
        height, width = self.encoder.size
        return f"{self.extractor} ({self.encoder.model}), resized to {width}x{height}, {sampling}"


def parse_space(space: str | None) -> tuple[str, int | None] | None:
    """The extractor and the stride, if a `Recipe` made the space."""
    found = re.fullmatch(
        r"(\S+) \(.*\), resized to \S+, (?:every (\d+) frames|.* a second)", space or ""
    )
    return (found[1], int(found[2]) if found[2] else None) if found else None


@dataclass(frozen=True)
class Extracted:
    video: Video
    times: Array
    """The start of each frame and the end of the last, in seconds."""


def extract_video(path: Path, id: str, recipe: Recipe) -> Extracted:
    picks: list[int] = []
    batch, features, next_step = [], [], 0
    with about(path, av.FFmpegError, OSError), open_media(path) as container:
        frames = Frames(container)
        layout = "{desc} {percentage:3.0f}% |{bar}| {remaining} left"
        with tqdm(
            desc=path.name,
            total=frames.expected_seconds,
            bar_format=layout,
            leave=False,
            disable=None,
        ) as bar:
            for index, (time, frame) in enumerate(frames):
                step = (
                    index // recipe.stride
                    if recipe.stride
                    else math.floor((time + TIME_TOLERANCE) * STEPS_PER_SECOND)
                )
                if step < next_step:
                    continue
                next_step = step + 1
                picks.append(index)
                check_limit("steps", len(picks))
                batch.append(frames.upright_rgb(frame, *recipe.encoder.size))
                if len(batch) == BATCH:
                    features.append(recipe.encoder.encode(np.stack(batch)))
                    batch.clear()
                    bar.update(min(time, bar.total or time) - bar.n)
        if batch:
            features.append(recipe.encoder.encode(np.stack(batch)))
        if frames.skipped:
            log.warning("%s: %d damaged packet(s) were passed over.", path, len(frames.skipped))
        times = frames.bounds()
        video = Video(
            id=id, n_frames=len(times) - 1, picks=np.array(picks), features=np.concatenate(features)
        )
        return Extracted(find_shots(video, times[-1]), times)
