"""When each frame of a file is shown."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from vsbench._util.arrays import Array
from vsbench._util.limits import check_limit
from vsbench.video.splicing import is_opening

USUAL_FRAME_SECONDS = 1 / 25
LONGEST_STEP_BACK, LONGEST_STEP_ON = 1, 10  # seconds; beyond them, another clock has begun
BROADCAST_FORMATS = ("mpegts", "mpeg")
"""Those that are joined and cut as they are. In any other, a long gap is a long frame."""
INDEXED_FORMATS, INDEXED_CODECS = ("mov", "matroska"), ("h264", "hevc", "vp9", "av1")
"""Those with one packet for each frame, and a time on each packet."""
PROGRESSIVE = (0, 1)


@dataclass
class Clock:
    """A stretch of the file's own time. Joined recordings have one each."""

    start: float
    end: float
    shift: float
    """Added to its times, this gives seconds since the first frame."""


@dataclass
class Timing:
    starts: list[float] = field(default_factory=list)
    end: float = 0
    clocks: list[Clock] = field(default_factory=list)
    stamps: dict[int, int] = field(default_factory=dict)
    """Each frame's number by its timestamp, where the packets tell without decoding."""
    keyframes: Array = field(default_factory=lambda: np.empty(0, int))
    openings: Array = field(default_factory=lambda: np.empty(0, int))
    """The keyframes at which decoding can start anew."""
    breaks: Array = field(default_factory=lambda: np.empty(0, int))
    """The frames at which a copy can stop, since no earlier one is made from them or later ones."""

    @property
    def bounds(self) -> Array:
        """The start of each frame, and the end of the last."""
        return np.array([*self.starts, self.end])

    def spare_frames(self, wanted: Callable[[int], bool]) -> set[int]:
        """Those after the last wanted one, up to a keyframe at which decoding can start anew."""
        needed = np.array([0, *filter(wanted, range(len(self.starts)))])
        fresh = np.append(self.openings, len(self.starts))
        last = needed[(np.searchsorted(needed, fresh) - 1).clip(0)]
        first = self.breaks[np.searchsorted(self.breaks, last, "right")]
        return {number for span in zip(first, fresh, strict=True) for number in range(*span)}

    def add(self, stated: float | None, length: float, jumps: bool) -> None:
        """The next frame. `jumps` says whether the file's clock may leap ahead."""
        if not self.starts:
            self.clocks.append(Clock(stated or 0.0, stated or 0.0, -(stated or 0.0)))
        time, clock = self.end, self.clocks[-1]
        if self.starts and stated is not None:
            step = stated + clock.shift - self.starts[-1]
            if step < -LONGEST_STEP_BACK or (jumps and step > LONGEST_STEP_ON):
                self.clocks.append(clock := Clock(stated, stated, time - stated))
            elif step > 0:
                time = stated + clock.shift
        self.starts.append(time)
        check_limit("frames", len(self.starts))
        self.end = time + length
        clock.end = self.end - clock.shift

    def hold(self, until: float) -> None:
        """The last frame stays on screen to this time of the file's clock."""
        if self.clocks:
            self.end = max(self.end, until + self.clocks[-1].shift)


def usual_length(stream: VideoStream) -> float:
    return 1 / float(stream.guessed_rate) if stream.guessed_rate else USUAL_FRAME_SECONDS


def from_packets(container: InputContainer, stream: VideoStream) -> Timing | None:
    """None for a file that has to be decoded to tell. It may leave the container anywhere."""
    codec = stream.codec_context
    if not (
        container.format.name.startswith(INDEXED_FORMATS)
        and codec.codec.canonical_name in INDEXED_CODECS
        and codec.field_order in PROGRESSIVE
    ):
        return None
    packets, openings = [], []
    for packet in container.demux(stream):
        if packet.size and not packet.is_discard:
            if packet.pts is None:
                return None
            packets.append((packet.pts, packet.duration or 0, packet.is_keyframe))
            if packet.is_keyframe and is_opening(stream, packet):
                openings.append(packet.pts)
            check_limit("frames", len(packets))
    turns = np.argsort([stamp for stamp, _, _ in packets])  # in decoding
    packets.sort()
    timing = Timing(stamps={stamp: number for number, (stamp, _, _) in enumerate(packets)})
    if not packets or len(timing.stamps) < len(packets):
        return None
    tick = float(stream.time_base or 0)
    for stamp, duration, _ in packets:
        timing.add(stamp * tick, duration * tick or usual_length(stream), jumps=False)
    timing.keyframes = np.flatnonzero([key for _, _, key in packets])
    timing.openings = np.array([timing.stamps[stamp] for stamp in sorted(openings)], int)
    timing.breaks = np.flatnonzero(np.maximum.accumulate([-1, *turns]) < np.arange(len(turns) + 1))
    return timing
