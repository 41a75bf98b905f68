"""Writing stretches of a video as one mp4 that browsers play."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.filter import Graph
from tqdm import tqdm

from vsbench._util.arrays import Array
from vsbench._util.errors import VsbenchError, about
from vsbench._util.files import atomic
from vsbench.video.containers import open_media
from vsbench.video.decoding import Frames, quarter_turns
from vsbench.video.sound import RATE, Sound

TICK = Fraction(1, RATE)  # pictures and sound share one clock, so that no cut rounds them apart
FADE = RATE // 200  # against clicks at cuts
THUMBNAIL = 240
MARK = "A summary made by vsbench"
_TURNS = {
    1: [("transpose", "cclock")],
    2: [("hflip", ""), ("vflip", "")],
    3: [("transpose", "clock")],
}


class _Showing(NamedTuple):
    """A frame for part of a range, in ticks of the source."""

    frame: av.VideoFrame
    start: int
    stop: int
    within: tuple[int, int]


def _showings(frames: Frames, ticks: Array, ranges: Array) -> Iterator[_Showing]:
    """Ranges are in time, not frames: one may begin or end while a frame is on screen."""
    pending = [(int(start), int(stop)) for start, stop in ranges[::-1]]
    for (_, frame), shown, replaced in zip(
        frames, ticks[:-1].tolist(), ticks[1:].tolist(), strict=False
    ):
        while pending and pending[-1][0] < replaced:
            start, stop = pending[-1]
            if max(start, shown) < min(stop, replaced):
                yield _Showing(frame, max(start, shown), min(stop, replaced), (start, stop))
            if stop > replaced:
                break
            pending.pop()
        if not pending:
            return
    raise VsbenchError("it ended sooner than when it was first read")


def _even(size: tuple[int, int]) -> tuple[int, int]:
    """Browsers play 4:2:0, whose sides are even."""
    return max(2, size[0] // 2 * 2), max(2, size[1] // 2 * 2)


class _Pictures:
    def __init__(self, output: OutputContainer, frames: Frames, first: av.VideoFrame) -> None:
        self._frames, self._turns = frames, quarter_turns(first)
        self._size = height, width = _even(frames.display_size(first))
        self._graphs: dict[tuple[int, int, str], Graph] = {}

        # Without B-frames packets leave in order, so each can be given its frame's duration.
        options = {"preset": "veryfast", "crf": "21", "bf": "0"}
        self._stream: Any = output.add_stream(
            "libx264", frames.stream.guessed_rate or 25, options, time_base=TICK
        )
        codec = self._stream.codec_context
        codec.height, codec.width = (width, height) if self._turns % 2 else (height, width)
        codec.pix_fmt, codec.time_base, codec.thread_type = "yuv420p", TICK, "AUTO"
        if not first.format.is_rgb and not first.format.has_palette:
            for tag in ("colorspace", "color_primaries", "color_trc"):
                setattr(codec, tag, getattr(first, tag))
        self._output, self._durations = output, dict[int, int]()

    def _graph_for(self, frame: av.VideoFrame) -> Graph:
        """Frames of another shape than the first are fitted inside it, between bars."""
        size, (height, width) = _even(self._frames.display_size(frame)), self._size
        zoom = min(height / size[0], width / size[1])
        fitted = _even((round(size[0] * zoom), round(size[1] * zoom)))
        filters = [
            ("scale", f"{fitted[1]}:{fitted[0]}:out_range=tv"),
            ("format", "yuv420p"),
            ("pad", f"{width}:{height}:-1:-1"),
            *_TURNS.get(self._turns, []),
            ("setsar", "1"),
        ]
        graph = Graph()
        source = graph.add_buffer(
            width=frame.width, height=frame.height, format=frame.format, time_base=TICK
        )
        nodes = [graph.add(name, arguments or None) for name, arguments in filters]
        graph.link_nodes(source, *nodes, graph.add("buffersink")).configure()
        return graph

    def write(self, frame: av.VideoFrame, start: int, duration: int) -> None:
        frame.pts, frame.time_base = start, TICK
        form = frame.height, frame.width, frame.format.name
        graph = self._graphs[form] = self._graphs.get(form) or self._graph_for(frame)
        graph.vpush(frame)
        upright = graph.vpull()
        upright.pict_type = av.video.frame.PictureType.NONE
        self._durations[start] = duration
        self.encode(upright)

    def encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.pop(packet.pts)
            self._output.mux(packet)


class _Soundtrack:
    def __init__(self, output: OutputContainer, source: InputContainer, origin: float) -> None:
        self._output, self._sound = output, Sound(source, origin)
        self._stream = output.add_stream("aac", RATE, layout="stereo", bit_rate=160_000)

    def write(self, showing: _Showing, position: int) -> None:
        for start in range(showing.start, showing.stop, RATE):
            ticks = np.arange(start, min(start + RATE, showing.stop))
            samples = self._sound.read(start, start + len(ticks))
            samples *= np.minimum(
                np.minimum(ticks - showing.within[0], showing.within[1] - ticks) / FADE, 1
            )
            frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
            frame.rate, frame.time_base, frame.pts = RATE, TICK, position + start - showing.start
            self.encode(frame)

    def encode(self, frame: av.AudioFrame | None) -> None:
        self._output.mux(self._stream.encode(frame))


def export(source: Path, target: Path, times: Array, ranges: Array, stills: Array) -> list[Array]:
    """Write the ranges, in seconds, as H.264 and AAC. Returns a thumbnail for each of `stills`."""
    spans = np.column_stack(
        [np.ceil(ranges[:, 0] * RATE - 1e-6), np.floor(ranges[:, 1] * RATE + 1e-6)]
    )
    ticks, wanted, pictures = np.rint(times * RATE).astype(np.int64), stills * RATE, list[Array]()
    with about(source, av.FFmpegError), ExitStack() as stack:
        partial = stack.enter_context(atomic(target))
        container = stack.enter_context(open_media(source))
        frames = Frames(container)
        showings = _showings(frames, ticks, spans)
        first = next(showings, None)
        if first is None:
            raise VsbenchError("the summary would be empty")
        file = stack.enter_context(
            av.open(f"file:{partial.resolve()}", "w", "mp4", {"movflags": "+faststart"})
        )
        file.metadata["comment"] = MARK
        picture, sound = _Pictures(file, frames, first.frame), None
        if any(stream.codec_context for stream in container.streams.audio):
            sound = _Soundtrack(file, stack.enter_context(open_media(source)), frames.origin)
        layout = "Writing {percentage:3.0f}% |{bar}| {remaining} left"
        bar = stack.enter_context(
            tqdm(total=np.diff(spans).sum(), bar_format=layout, leave=False, disable=None)
        )

        position = 0
        for showing in chain([first], showings):
            while len(pictures) < len(wanted) and wanted[len(pictures)] < showing.stop:
                pictures.append(_thumbnail(frames, showing.frame))
            picture.write(showing.frame, position, showing.stop - showing.start)
            if sound:
                sound.write(showing, position)
            position += showing.stop - showing.start
            bar.update(showing.stop - showing.start)
        picture.encode(None)
        if sound:
            sound.encode(None)
    return pictures


def is_another_video(path: Path) -> bool:
    """Whether the file is a video, and not an earlier summary."""
    with suppress(VsbenchError), open_media(path) as container:
        return container.metadata.get("comment") != MARK
    return False


def _thumbnail(frames: Frames, frame: av.VideoFrame) -> Array:
    size = frames.display_size(frame)[:: -1 if quarter_turns(frame) % 2 else 1]
    return frames.upright_rgb(
        frame, *(max(2, round(side * THUMBNAIL / max(size))) for side in size)
    )
