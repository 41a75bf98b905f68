"""Decoding a video's frames: all of them in turn, or those of some stretches."""

import contextlib
import os
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from vsbench._util.errors import VsbenchError
from vsbench.video.containers import open_media, video_stream
from vsbench.video.conversion import filter_graph, form_of
from vsbench.video.splicing import as_start
from vsbench.video.timing import BROADCAST_FORMATS, Timing, from_packets, usual_length

MOST_THREADS = 16
Numbered = tuple[int, av.VideoFrame]


@dataclass
class Damage:
    """Counts what cannot be read. It is passed over, as players do."""

    count: int = 0

    def packets(self, container: InputContainer, stream: Any) -> Iterator[Any]:
        """Then None, which makes a decoder give up its last frames."""
        try:
            yield from (p for p in container.demux(stream) if p.size or p.pts is not None)
        except av.FFmpegError:
            self.count += 1
        yield None

    def decoded(self, stream: Any, packet: Any) -> list[Any]:
        try:
            frames: list[Any] = stream.decode(packet)
        except av.FFmpegError:
            self.count += 1
            return []
        self.count += any(part and part.is_corrupt for part in (packet, *frames))
        return frames


def timing_of(path: Path) -> Timing | None:
    with open_media(path) as container, contextlib.suppress(av.FFmpegError):
        return from_packets(container, video_stream(container))
    return None


class Frames:
    """A video's frames with their numbers. Without a timing from its packets, it makes one."""

    def __init__(self, container: InputContainer, known: Timing | None) -> None:
        self.container, self.stream = container, video_stream(container)
        self.stream.codec_context.thread_type = "AUTO"
        # More than there are cores, since each skipped frame takes a thread's turn.
        self.stream.codec_context.thread_count = min(MOST_THREADS, 4 * (os.cpu_count() or 1))
        self.timing = known if known and known.stamps else Timing()
        self.damage = Damage()

    def decode(self, wanted: Callable[[int], bool], only: bool = False) -> Iterator[Numbered]:
        """It may leave out frames that are not wanted, where no other frame is made from them.

        With `only`, also those that no wanted frame is made from, which may be long runs.
        """
        stream, stamps, last = self.stream, self.timing.stamps, -1
        spare = self.timing.spare_frames(wanted) if only and stamps else set()
        for packet in self.damage.packets(self.container, stream):
            if packet is not None and not packet.size:  # Theora's way to repeat a picture
                self.timing.hold(float((packet.pts + (packet.duration or 0)) * packet.time_base))
                continue
            if stamps and packet is not None:
                if (coming := stamps.get(packet.pts, -1)) in spare:
                    continue
                packet = as_start(stream, packet) if coming - 1 in spare else packet
                needed = coming >= 0 and wanted(coming)
                stream.codec_context.skip_frame = "DEFAULT" if needed else "NONREF"
            for frame in self.damage.decoded(stream, packet):
                if (number := stamps.get(frame.pts, -1) if stamps else self._timed(frame)) > last:
                    last = number
                    yield number, frame
        if last < 0:
            raise VsbenchError("none of its frames can be decoded")

    def _timed(self, frame: av.VideoFrame) -> int:
        stamp, tick, starts = frame.best_effort_timestamp, self.stream.time_base, self.timing.starts
        length = starts[-1] - starts[-2] if len(starts) > 1 else usual_length(self.stream)
        self.timing.add(
            None if stamp is None or tick is None else float(stamp * tick),
            float(frame.duration * tick) if frame.duration and tick else length,
            self.container.format.name in BROADCAST_FORMATS,
        )
        return len(starts) - 1


class Cursor:
    """Gives frames by rising number, deinterlaced. It seeks where that spares decoding."""

    def __init__(self, frames: Frames) -> None:
        self._frames, self._wanted = frames, 0
        self._stamps = list(frames.timing.stamps)
        self._coming: Iterator[Numbered] | None = None
        self._shown: Numbered | None = None
        self._next: Numbered | None = None

    def at(self, number: int) -> av.VideoFrame:
        """Where a frame is lost, the one before it stays."""
        self._wanted, keyframes = number, self._frames.timing.keyframes
        earlier = keyframes[: np.searchsorted(keyframes, number, "right")]
        if len(earlier) and earlier[-1] > (self._next[0] if self._next else 0):
            for key in earlier[::-1]:  # a seek may land too late
                self._frames.container.seek(self._stamps[key], stream=self._frames.stream)
                if (first := self._restart()) and first[0] <= number:
                    break
        elif self._coming is None:
            self._restart()
        while self._coming and self._next and self._next[0] <= number:
            self._shown, self._next = self._next, next(self._coming, None)
        if (shown := self._shown or self._next) is None:
            raise VsbenchError("it ended sooner than when it was first read")
        return shown[1]

    def _restart(self) -> Numbered | None:
        self._coming = _deinterlaced(self._frames.decode(lambda number: number >= self._wanted))
        self._next = None
        with contextlib.suppress(VsbenchError):  # nothing decodes from here on
            self._next = next(self._coming, None)
        return self._next


def _deinterlaced(frames: Iterator[Numbered]) -> Iterator[Numbered]:
    for (_, interlaced), run in groupby(frames, lambda f: (form_of(f[1]), f[1].interlaced_frame)):
        yield from (_through_bwdif if interlaced else iter)(run)


def _through_bwdif(frames: Iterator[Numbered]) -> Iterator[Numbered]:
    """The filter gives each frame once it has seen the next."""
    graph, waiting = None, deque[int]()
    for number, frame in frames:
        graph = graph or filter_graph(frame, [("bwdif", "mode=send_frame")])
        frame.pts = number
        graph.vpush(frame)
        waiting.append(number)
        if len(waiting) > 1:
            yield waiting.popleft(), graph.vpull()
    if graph:
        graph.vpush(None)
        yield waiting.popleft(), graph.vpull()
