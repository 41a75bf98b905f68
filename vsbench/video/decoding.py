"""Streaming a video's frames with their times."""

from collections.abc import Iterator
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from vsbench._util.arrays import Array
from vsbench._util.errors import VsbenchError
from vsbench._util.limits import check_limit
from vsbench.video.containers import video_stream

USUAL_FRAME_SECONDS = 1 / 25


def decoded(
    container: InputContainer, stream: Any, skipped: list[int] | None = None
) -> Iterator[Any]:
    """A stream's frames. Damaged packets are passed over, as players do."""
    for packet in container.demux(stream):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            if skipped is not None:
                skipped.append(packet.size)


class Frames:
    """Iterates over (seconds since the first frame, frame), in rising time."""

    def __init__(self, container: InputContainer) -> None:
        self._container = container
        self.stream = video_stream(container)
        self.stream.codec_context.thread_type = "AUTO"
        self.origin = 0.0
        """The first frame's time in the file's own clock."""
        self.skipped: list[int] = []
        self._times: list[float] = []
        self._length = (
            1 / float(self.stream.guessed_rate) if self.stream.guessed_rate else USUAL_FRAME_SECONDS
        )
        self._scaler = VideoReformatter()

    @property
    def expected_seconds(self) -> float | None:
        """From the header, so good for a progress bar only."""
        return self._container.duration and self._container.duration / av.time_base

    def __iter__(self) -> Iterator[tuple[float, av.VideoFrame]]:
        shift = 0.0
        for frame in decoded(self._container, self.stream, self.skipped):
            stamp = frame.best_effort_timestamp
            stated = None if stamp is None else float(stamp * self.stream.time_base)
            if not self._times:
                self.origin, time = stated or 0.0, 0.0
            else:
                time = self._times[-1] + self._length
                if stated is not None and stated - self.origin + shift > self._times[-1]:
                    time = stated - self.origin + shift
                elif stated is not None and stated - self.origin + shift < self._times[-1] - 1:
                    shift = time - (stated - self.origin)  # the clock restarts, as in joined files
                self._length = time - self._times[-1]
            if frame.duration:
                self._length = float(frame.duration * self.stream.time_base)
            self._times.append(time)
            check_limit("frames", len(self._times))
            yield time, frame
        if not self._times:
            raise VsbenchError("none of its frames can be decoded")

    def bounds(self) -> Array:
        """The start of each frame so far, and the end of the last."""
        return np.array([*self._times, self._times[-1] + self._length])

    def upright_rgb(self, frame: av.VideoFrame, height: int, width: int) -> Array:
        """Resized without cropping, and turned as a player would turn it."""
        turns = quarter_turns(frame)
        height, width = (width, height) if turns % 2 else (height, width)
        small = self._scaler.reformat(
            frame, width, height, "rgb24", interpolation="BILINEAR", threads=1
        )
        return np.ascontiguousarray(np.rot90(small.to_ndarray(), turns))

    def display_size(self, frame: av.VideoFrame) -> tuple[int, int]:
        """Height and width with square pixels, before any turn."""
        return frame.height, round(frame.width * (self.stream.sample_aspect_ratio or 1))


def quarter_turns(frame: av.VideoFrame) -> int:
    """Anticlockwise."""
    return round(frame.rotation / 90) % 4
