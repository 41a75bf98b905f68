"""Frames as a player shows them: upright, with square pixels, and in their own colours."""

from collections.abc import Sequence
from typing import Any, cast

import av
import numpy as np
from av.filter import Graph
from av.video.stream import VideoStream

from vsbench._util.arrays import Array
from vsbench.video import hdr

BT709, UNSPECIFIED, LIMITED_RANGE = 1, 2, 1
Filter = tuple[str, str | dict[str, str]]
Size = tuple[int, int]
"""Height and width."""


def form_of(frame: av.VideoFrame) -> tuple[Any, ...]:
    """All that a filter graph is built for."""
    colours = frame.colorspace, frame.color_range, frame.color_trc
    return frame.height, frame.width, frame.format.name, *colours


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (hdr.PQ, hdr.HLG)


def _is_rgb(frame: av.VideoFrame) -> bool:
    return bool(frame.format.is_rgb or frame.format.has_palette)


def _matrix(frame: av.VideoFrame) -> int:
    """Some encoders write a value that is reserved, or that means RGB."""
    return int(frame.colorspace) if frame.colorspace in (1, 4, 5, 6, 7, 9) else UNSPECIFIED


def filter_graph(frame: av.VideoFrame, filters: Sequence[Filter]) -> Graph:
    graph = Graph()
    source = (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/48000:"
        f"colorspace={int(frame.colorspace)}:range={int(frame.color_range)}"
    )
    nodes = [
        graph.add(name, **given) if isinstance(given, dict) else graph.add(name, given or None)
        for name, given in [("buffer", source), *filters, ("buffersink", "")]
    ]
    graph.link_nodes(*nodes).configure()
    return graph


def _turning(frame: av.VideoFrame) -> list[Filter]:
    """By its display matrix, which may also mirror it. A transposition comes first."""
    if (stored := frame.side_data.get("DISPLAYMATRIX")) is None:
        return []
    (a, b, _), (c, d, _), _ = np.frombuffer(cast(bytes, stored), np.int32).reshape(3, 3).tolist()
    sideways = abs(b) > abs(a)
    across, down = (c, b) if sideways else (a, d)
    steps = {
        ("transpose", "cclock_flip"): sideways,
        ("hflip", ""): across < 0,
        ("vflip", ""): down < 0,
    }
    return [step for step in steps if steps[step]]


def even(size: Sequence[float]) -> Size:
    """Browsers play 4:2:0, whose sides are even."""
    return max(2, round(size[0]) // 2 * 2), max(2, round(size[1]) // 2 * 2)


class Converter:
    """For one stream. The first frame says how all are turned, and how large they are."""

    def __init__(self, stream: VideoStream, first: av.VideoFrame) -> None:
        self._aspect, self._turning = float(stream.sample_aspect_ratio or 1), _turning(first)
        self._sideways = any(name == "transpose" for name, _ in self._turning)
        self._graphs: dict[object, Graph] = {}
        self.size = even(self._turned(self._square(first)))
        # Ordinary video keeps its matrix and tags, or their absence, so no player sees a change.
        self.tags = {
            tag: BT709 if is_hdr(first) or _is_rgb(first) else int(getattr(first, tag))
            for tag in ("color_primaries", "color_trc")
        }
        self.tags["colorspace"] = BT709 if is_hdr(first) or _is_rgb(first) else _matrix(first)
        self.tags["color_range"] = LIMITED_RANGE

    def _square(self, frame: av.VideoFrame) -> Size:
        return frame.height, round(frame.width * self._aspect)

    def _turned(self, size: Size) -> Size:
        return (size[1], size[0]) if self._sideways else size

    def _resizing(self, frame: av.VideoFrame, size: Size, flags: str, target: str) -> list[Filter]:
        height, width = self._turned(size)
        if not is_hdr(frame):
            return [("scale", f"{width}:{height}:flags={flags}{target}")]
        return [
            ("scale", f"{width}:{height}:flags={flags}"),
            ("format", "gbrp16le"),
            ("lut3d", {"file": hdr.table_file(frame.color_trc)}),
            ("scale", f"flags={flags}{target}"),
        ]

    def _through(self, frame: av.VideoFrame, purpose: object, filters: Any) -> av.VideoFrame:
        if not _is_rgb(frame):
            frame.colorspace = _matrix(frame)
        if (key := (form_of(frame), purpose)) not in self._graphs:
            self._graphs[key] = filter_graph(frame, filters())
        self._graphs[key].vpush(frame)
        return self._graphs[key].vpull()

    def rgb(self, frame: av.VideoFrame, size: Size) -> Array:
        """Resized without cropping."""

        def filters() -> list[Filter]:
            return [
                *self._resizing(frame, size, "bilinear", ""),
                ("format", "rgb24"),
                *self._turning,
            ]

        return np.ascontiguousarray(self._through(frame, size, filters).to_ndarray())

    def for_encoding(self, frame: av.VideoFrame) -> av.VideoFrame:
        """In `size`. Frames of another shape than the first are fitted inside it, between bars."""

        def filters() -> list[Filter]:
            own, (height, width) = even(self._turned(self._square(frame))), self.size
            zoom = min(height / own[0], width / own[1])
            target = ":out_range=tv"
            if (matrix := self.tags["colorspace"]) != UNSPECIFIED:
                target += f":out_color_matrix={matrix}"
            fitted = even((own[0] * zoom, own[1] * zoom))
            return [
                *self._resizing(frame, fitted, "bicubic+accurate_rnd", target),
                ("format", "yuv420p"),
                *self._turning,
                *[("pad", f"{width}:{height}:-1:-1")] * (fitted != self.size),
                ("setsar", "1"),
            ]

        converted = self._through(frame, None, filters)
        for tag, value in self.tags.items():
            setattr(converted, tag, value)
        return converted
