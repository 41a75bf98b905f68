"""Segmentation, extraction and summarizing.

segment    against ruptures, and --peer: a file of your own with segment(unit_features)
extract    against a plain loop, on VIDEO made 1080p and repeated for --minutes
summarize  the whole command on the same, against FFmpeg decoding it once and encoding 15%
"""

import argparse
import multiprocessing
import subprocess
import tempfile
import time
from pathlib import Path

import av
import numpy as np

import vsbench
from common import best_time, command, load_peer, report
from vsbench.video.export import X264

CODECS = {"h264": ["libx264"], "hevc": ["libx265", "-x265-params", "log-level=0"]}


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


def ffmpeg(*arguments):
    """Returns its seconds."""
    started = time.perf_counter()
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, arguments)], check=True)
    return time.perf_counter() - started


def make_video(given, folder):
    """Ten seconds with B-frames, a camera's grain and sound are encoded, and then repeated."""
    clip, path = Path(folder, "clip.mp4"), Path(folder, "video.mp4")
    ffmpeg(
        *(
            "-ss",
            10,
            "-i",
            given.video,
            "-t",
            10,
            "-vf",
            "fps=30,scale=1920:1080,noise=alls=5:allf=t",
        ),
        *("-c:v", *CODECS[given.codec], "-preset", "veryfast", "-b:v", "8M", "-g", 60, clip),
    )
    ffmpeg("-stream_loop", round(6 * given.minutes) - 1, "-i", clip, "-c", "copy", path)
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
        report(f"{given.minutes} min of {given.codec}", best_time(ours, 1), plain=plain)


def summarize(given):
    with tempfile.TemporaryDirectory() as folder:
        path, chosen = make_video(given, folder), "'lt(mod(t,20),3)'"
        theirs = ffmpeg(
            *("-i", path, "-vf", f"select={chosen},setpts=N/30/TB"),
            *("-af", f"aselect={chosen},asetpts=N/SR/TB", "-b:a", "160k"),
            *(word for key, value in X264.items() for word in (f"-{key}", value)),
            Path(folder, "theirs.mp4"),
        )
        for flags in ((), ("--copy",)):
            output = Path(folder, "ours.mp4")
            seconds, peak = command("summarize", path, "--output", output, *flags)
            work = " ".join([f"{given.minutes} min of {given.codec}", *flags])
            report(f"{work}, {peak:.0f} MB", seconds, ffmpeg=theirs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=["segment", "extract", "summarize"])
    parser.add_argument("video", nargs="?")
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--codec", choices=CODECS, default="h264")
    parser.add_argument("--peer")
    arguments = parser.parse_args()
    globals()[arguments.what](arguments)
