"""Making and reading small video files."""

import shlex
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from helpers import unavailable

RATE, TICK = 44_100, Fraction(1, 1000)

# Instant, and needs no weights. With a file named STOP, it is interrupted at the second video.
PIXELS = """
from pathlib import Path
import vsbench

class Pixels(vsbench.Extractor):
    name = "pixels"

    def load(self, model, weights, device):
        def encode(frames):
            with open("encoded", "a") as log:
                log.write("x" * len(frames))
            if Path("STOP").exists() and Path("encoded").stat().st_size > 20:
                raise KeyboardInterrupt
            return frames.reshape(len(frames), -1) / 255
        return vsbench.Encoder("raw", (8, 8), encode)

@vsbench.hookimpl
def vsbench_extractors():
    return [Pixels]
"""


def scenes(time, size):
    """A new colour every two seconds, with a red top left corner."""
    picture = np.empty((*size, 3), np.uint8)
    picture[:] = np.random.default_rng(int(time // 2)).integers(0, 120, 3)
    picture[: size[0] // 4, : size[1] // 4] = (255, 0, 0)
    return picture


def write_video(
    path,
    times=None,
    draw=scenes,
    size=(48, 64),
    sound=None,
    start=0,
    sound_from=0,
    rotation=0,
    mirrored=False,
    options=None,
):
    """`times` are the frames' starts and the last one's end; `sound` maps seconds to samples."""
    path, times = Path(path), np.arange(251) / 25 if times is None else np.asarray(times)
    path.parent.mkdir(parents=True, exist_ok=True)
    codec = {".avi": "mpeg4", ".webm": "libvpx"}.get(path.suffix, "libx264")
    tick = Fraction(1, 25) if path.suffix == ".avi" else TICK
    with av.open(f"file:{path.resolve()}", "w", options=options) as file:
        video = file.add_stream(
            codec, 25, {"preset": "ultrafast"} if codec == "libx264" else {}, time_base=tick
        )
        encoder = video.codec_context
        encoder.height, encoder.width = size
        encoder.pix_fmt, encoder.time_base = "yuv444p" if size[0] % 2 else "yuv420p", tick
        if rotation or mirrored:
            video.set_display_rotation(rotation, hflip=mirrored)
        audio = sound and file.add_stream("aac", RATE, layout="mono")
        stamps = np.rint((times + start) / float(tick)).astype(int).tolist()
        durations, packets = dict(zip(stamps, np.diff(stamps).tolist(), strict=False)), []
        for time, stamp in zip(times[:-1], stamps, strict=False):
            frame = av.VideoFrame.from_ndarray(draw(time, size))
            frame.pts, frame.time_base = stamp, tick
            packets += video.encode(frame)
        packets += video.encode(None)
        for packet in packets:
            packet.duration = durations[packet.pts]
        if audio:
            samples = sound(np.arange(int(sound_from * RATE), int(times[-1] * RATE)) / RATE)
            frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
            frame.rate, frame.time_base, frame.pts = (
                RATE,
                Fraction(1, RATE),
                int((start + sound_from) * RATE),
            )
            packets += [*audio.encode(frame), *audio.encode(None)]
        file.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def ffmpeg(arguments, given=None):
    """The system's own FFmpeg, as an independent answer. Returns what it prints."""
    if not shutil.which("ffmpeg"):
        unavailable("FFmpeg")
    command = ["ffmpeg", "-v", "error", "-y", *shlex.split(arguments)]
    return subprocess.run(command, input=given or b"", stdout=subprocess.PIPE, check=True).stdout


def encode(pictures, name, arguments="", rate=25):
    """From RGB frames. By default as H.264 with B-frames."""
    height, width = pictures.shape[1:3]
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {rate} -i -"
    ffmpeg(f"{source} {arguments or '-pix_fmt yuv420p -crf 12'} {name}", pictures.tobytes())
    return Path(name)


def shown(name, filters="null"):
    """The frames as FFmpeg shows them."""
    exact = "-sws_flags accurate_rnd+full_chroma_int -fps_mode passthrough"
    data = ffmpeg(f"-i {name} -vf {filters} {exact} -pix_fmt rgb24 -c:v ppm -f image2pipe -")
    _, width, height, _ = data[:30].split(maxsplit=3)
    header, shape = len(b"P6\n%s %s\n255\n" % (width, height)), (int(height), int(width), 3)
    rows = np.frombuffer(data, np.uint8).reshape(-1, header + np.prod(shape))
    return rows[:, header:].reshape(-1, *shape).astype(int)


def heard(name):
    """The left channel as FFmpeg decodes it, at 48 kHz."""
    return np.frombuffer(ffmpeg(f"-i {name} -af pan=mono|c0=c0 -ar 48000 -f f32le -"), np.float32)


def read_video(path):
    """The frames' times, the frames, and the file's duration."""
    with av.open(f"file:{Path(path).resolve()}") as file:
        frames = [(frame.time, frame.to_ndarray(format="rgb24")) for frame in file.decode(video=0)]
        return (
            np.array([time for time, _ in frames]),
            np.array([p for _, p in frames]),
            file.duration / av.time_base,
        )


def read_sound(path):
    with av.open(str(path)) as file:
        frames = list(file.decode(audio=0))
        samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
        return frames[0].time + np.arange(len(samples)) / frames[0].rate, samples
