"""Joining coded video at keyframes, where a decoder must forget all that came before."""

from collections.abc import Iterator
from typing import Any

import av
from av.video.stream import VideoStream

LENGTH_SIZE_AT = {"h264": 4, "hevc": 21}  # in the codec's header (ISO/IEC 14496-15)
H264_IDR, HEVC_CRA, HEVC_BLA = 5, 21, 18  # kinds of NAL unit


def _units(stream: VideoStream, data: bytes) -> Iterator[int]:
    """Where each NAL unit starts."""
    codec, position = stream.codec_context, 0
    at = LENGTH_SIZE_AT[codec.codec.canonical_name]
    size = 1 + int.from_bytes((codec.extradata or b"")[at : at + 1]) % 4
    while (start := position + size) < len(data):
        yield start
        position = start + int.from_bytes(data[position:start])


def is_opening(stream: VideoStream, keyframe: Any) -> bool:
    if stream.codec_context.codec.canonical_name != "h264":
        return True
    data = bytes(keyframe)
    return any(data[start] % 32 == H264_IDR for start in _units(stream, data))


def as_start(stream: VideoStream, keyframe: Any) -> Any:
    """HEVC has a kind of keyframe for this: "broken link access"."""
    if stream.codec_context.codec.canonical_name != "hevc":
        return keyframe
    data = bytearray(keyframe)
    for start in _units(stream, bytes(data)):
        if data[start] >> 1 == HEVC_CRA:
            data[start] = HEVC_BLA << 1 | data[start] & 1
    packet = av.Packet(len(data))
    packet.update(data)
    packet.pts, packet.dts, packet.time_base = keyframe.pts, keyframe.dts, keyframe.time_base
    packet.is_keyframe = True
    return packet
