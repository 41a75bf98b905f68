"""A summary's parts as a timeline that video editors import."""

import contextlib
import re
from pathlib import Path
from typing import Any

from vsbench._util.arrays import Array
from vsbench._util.errors import VsbenchError, require, some
from vsbench._util.files import write_text
from vsbench.video.containers import open_media, video_stream

ADAPTERS = {".edl": "cmx_3600", ".xml": "fcp_xml", ".otio": "otio_json"}


def adapter_for(path: Path) -> str:
    if path.suffix.lower() not in ADAPTERS:
        raise VsbenchError(f"{path}: an edit list's name must end in {some(ADAPTERS)}")
    require("opentimelineio", "video")
    return ADAPTERS[path.suffix.lower()]


def write_edit_list(path: Path, source: Path, ranges: Array, seconds: float) -> None:
    otio: Any = require("opentimelineio", "video")
    time, schema = otio.opentime, otio.schema
    with open_media(source) as container:
        stream, kinds = (
            video_stream(container),
            ["Video", *["Audio"] * bool(container.streams.audio)],
        )
        rate = float(stream.guessed_rate or 25)
        tags = [each.metadata for each in (container, *container.streams)]
    if adapter_for(path) != "otio_json":  # timecode knows only the usual rates
        rate = time.RationalTime.nearest_smpte_timecode_rate(rate)
    origin = 0
    with contextlib.suppress(StopIteration, ValueError):  # a camera's own timecode
        origin = time.from_timecode(
            next(t["timecode"] for t in tags if "timecode" in t), rate
        ).value

    def stretch(start: float, end: float) -> Any:
        first, count = round(start * rate), max(1, round(end * rate) - round(start * rate))
        return time.TimeRange(
            time.RationalTime(origin + first, rate), time.RationalTime(count, rate)
        )

    name = " ".join(source.name.split())  # a line break would start an event of its own
    timeline = schema.Timeline(f"{name}, summary", global_start_time=time.RationalTime(0, rate))
    for kind in kinds:
        timeline.tracks.append(track := schema.Track(kind, kind=kind))
        for start, end in ranges.tolist():
            media = schema.ExternalReference(source.resolve().as_uri(), stretch(0, seconds))
            track.append(schema.Clip(name, media, stretch(start, end)))
    text = otio.adapters.write_to_string(timeline, adapter_for(path))
    if "Audio" in kinds and adapter_for(path) == "cmx_3600":  # the adapter leaves the sound out
        text = re.sub(r"(?m)^(\d+ .* )V {4}(?= C )", r"\1AA/V ", text)
    write_text(path, text)
