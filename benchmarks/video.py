"""Segmentation, extraction and summarizing.

segment    against ruptures, and --peer: a file of your own with segment(unit_features)
extract    against a plain loop, on VIDEO scaled to --height and repeated for --minutes
summarize  the whole command, on the same
"""

import argparse
import multiprocessing
import tempfile
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

import vsbench
from common import best_time, command, load_peer, report


def segment(given):
    import ruptures

    tvsum, peer = vsbench.open_dataset("tvsum-resnet18"), load_peer(given.peer)
    features = vsbench.unit_rows(np.concatenate([tvsum.video(id).features for id in tvsum.ids] * 2))
    for steps in (1_200, 12_000):
        x = features[:steps]
        kernel = ruptures.KernelCPD("linear", min_size=1)
        others = {
            "ruptures, one penalty": best_time(lambda x=x, k=kernel: k.fit_predict(x, pen=1), 1)
        }
        if steps == 1_200:
            others["ruptures, same count"] = best_time(
                lambda x=x, k=kernel: k.fit_predict(x, n_bkps=119), 1
            )
            others |= {"peer": best_time(lambda x=x: peer["segment"](x), 1)} if peer else {}
        report(
            f"{steps} steps", best_time(lambda x=x: vsbench.segment(x, len(x) // 10, 60)), **others
        )


def make_video(given, folder):
    """H.264 at 30 frames a second with AAC sound: ten seconds are encoded, and then repeated."""
    clip, path = Path(folder, "clip.mp4"), Path(folder, "video.mp4")
    with av.open(given.video) as source, av.open(clip, "w") as file:
        video, audio = (
            file.add_stream("libx264", 30, {"preset": "veryfast"}),
            file.add_stream("aac", 48_000),
        )
        encoder = video.codec_context
        encoder.height, encoder.width = given.height, given.height * 16 // 9 // 2 * 2
        for index, frame in zip(range(320), source.decode(video=0), strict=False):
            frame.pts, frame.time_base, frame.pict_type = index, Fraction(1, 30), 0
            file.mux(video.encode(frame))
        noise = np.random.default_rng(0).normal(0, 0.05, (2, 499 * 1024)).astype(np.float32)
        sound = av.AudioFrame.from_ndarray(noise, "fltp", "stereo")
        sound.rate, sound.pts = 48_000, 0
        file.mux([*video.encode(None), *audio.encode(sound), *audio.encode(None)])
    period = Fraction(320, 30)
    with av.open(clip) as template, av.open(path, "w") as file:
        streams = [file.add_stream_from_template(stream) for stream in template.streams]
        for repeat in range(round(60 * given.minutes / period + 0.49)):
            with av.open(clip) as source:
                for packet in (packet for packet in source.demux() if packet.size):
                    shift = int(repeat * period / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = streams[packet.stream.index]
                    file.mux(packet)
    return path


def plain_seconds(path):
    import timm
    import torch
    from torchvision import transforms

    def plain():
        network = timm.create_model("resnet18.tv_in1k", pretrained=True, num_classes=0).eval()
        normalise = transforms.Normalize(
            network.pretrained_cfg["mean"], network.pretrained_cfg["std"]
        )
        prepare = transforms.Compose(
            [
                transforms.ToPILImage(),
                transforms.Resize((224, 224)),
                transforms.ToTensor(),
                normalise,
            ]
        )
        with av.open(path) as file, torch.no_grad():
            frames = (frame.to_ndarray(format="rgb24") for frame in file.decode(video=0))
            return [
                network(prepare(rgb)[None]) for index, rgb in enumerate(frames) if index % 15 == 0
            ]

    return best_time(plain, 1)


def extract(given):
    def ours():
        Path(folder, "data.h5").unlink(missing_ok=True)
        vsbench.extract(path, Path(folder, "data.h5"), device="cpu")

    with tempfile.TemporaryDirectory() as folder:
        path = make_video(given, folder)
        with multiprocessing.get_context("spawn").Pool(
            1
        ) as pool:  # free of vsbench's thread settings
            plain = pool.apply(plain_seconds, [path])
        report(f"{given.minutes} min at {given.height}p", best_time(ours, 1), plain=plain)


def summarize(given):
    with tempfile.TemporaryDirectory() as folder:
        seconds, peak = command(
            "summarize", make_video(given, folder), "--output", Path(folder, "out.mp4")
        )
    speed = 60 * given.minutes / seconds
    print(
        f"{given.minutes} min at {given.height}p: {seconds:.0f} s, {speed:.1f}x real time, "
        f"{peak:.0f} MB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=["segment", "extract", "summarize"])
    parser.add_argument("video", nargs="?")
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--height", type=int, default=720)
    parser.add_argument("--peer")
    arguments = parser.parse_args()
    globals()[arguments.what](arguments)
