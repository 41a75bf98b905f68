"""Opening a local media file, and nothing that it might point to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from vsbench._util.errors import VsbenchError

# Playlists and scripts (hls, concat, dash) are absent: they would open other files or URLs.
# Sound formats are present so that the message can say what is wrong with them.
FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,gif,mxf,dv,nut,yuv4mpegpipe,h264,hevc,wav,mp3,flac,"
    "aac"
)
# PyAV 18, the last for Python 3.11, must be told to accept tags that are not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__[:3] == "18." else {}


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    if not path.is_file():
        raise VsbenchError("it is a folder, not a file" if path.is_dir() else "no such file")
    size = path.stat().st_size
    if not size:
        raise VsbenchError("the file is empty")
    with path.open("rb") as file:
        if (promised := _promised_size(file, size)) > size:
            raise VsbenchError(
                f"the file is truncated: it has {size:,} bytes of at least {promised:,}"
            )
    options = {"protocol_whitelist": "file", "format_whitelist": FORMATS}
    try:
        container = av.open(f"file:{path.resolve()}", container_options=options, **_ANY_TAGS)
    except av.FFmpegError as error:
        raise VsbenchError(f"it is truncated, or not a video file ({error.strerror})") from error
    with container:
        yield container


def video_stream(container: InputContainer) -> VideoStream:
    for stream in container.streams.video:
        if not stream.disposition & av.stream.Disposition.attached_pic and stream.codec_context:
            return stream
    raise VsbenchError(
        "it has audio only, and no video" if container.streams.audio else "it has no video"
    )


def ends_abruptly(path: Path, container: InputContainer, seconds: float) -> bool:
    """For formats without a length field. `seconds` is how long the pictures have lasted."""
    size, kind, stream = path.stat().st_size, container.format.name, video_stream(container)
    with path.open("rb") as file:
        file.seek(max(0, size - 2**16))  # the most that an Ogg page holds
        tail = file.read()
    if kind == "mpegts":
        return all(size % packet for packet in (188, 192, 204))
    if kind == "gif":
        return not tail.rstrip(b"\0").endswith(b";")
    if kind == "ogg":
        page = tail[max(0, tail.rfind(b"OggS")) :].ljust(27, b"\0")
        return not page[5] & 4 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
    if kind == "flv":
        last = size - 4 - int.from_bytes(tail[-4:])
        return not 0 < last < size or (container.duration or 0) / av.time_base > 1.1 * seconds + 1
    stated = (
        float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0
    )
    return kind != "avi" and stated > 1.1 * seconds + 1  # AVI's count of frames is often wrong


def _promised_size(file: BinaryIO, size: int) -> int:
    """What the container's own length fields add up to.

    FFmpeg decodes a truncated file without complaint, and frame counts in headers are too often
    wrong to tell by.
    """
    head = file.read(64)
    if head[:4] == b"RIFF":
        length = int.from_bytes(head[4:8], "little")
        return 0 if length == 2**32 - 1 else 8 + length
    if (start := head.find(b"\x18\x53\x80\x67") + 4) > 4 and head[:4] == b"\x1a\x45\xdf\xa3":
        width = 9 - head[start : start + 1].ljust(1)[0].bit_length()  # a Matroska segment
        unknown = 2 ** (7 * width) - 1
        length = int.from_bytes(head[start : start + width]) & unknown
        return 0 if length == unknown else start + width + length
    position = 0
    while head[4:8] == b"ftyp" and position < size:  # MP4 boxes
        file.seek(position, os.SEEK_SET)
        box = file.read(16)
        length = int.from_bytes(box[8:] if box[:4] == b"\0\0\0\1" else box[:4])
        if length < 8 or (position + length > size and box[4:8] not in (b"mdat", b"moov", b"moof")):
            break  # runs to the end, or is a trailer of the camera's own
        position += length
    return position
