"""Training in mini-batches on generated videos of Mr.HiSum's shape, on all cores.

`epoch` times one. PEER is a file of your own with a function per method name: it takes a folder
with mr_hisum.h5 and mr_hisum_split.json, and returns the seconds of one epoch of the authors' loop.
`memory` trains on videos of 200 steps, and gives the peak of the command and its worker together.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

from common import command, load_peer, report
from generated import histories

WIDTH, BATCH_SIZE, TESTED = 1024, 256, 8


def write_mrhisum(folder, lengths, dtype):
    folder.mkdir()
    rng, ids = np.random.default_rng(0), [f"video_{n}" for n in range(len(lengths))]
    with h5py.File(folder / "mr_hisum.h5", "w") as file:
        for id, seconds in zip(ids, lengths, strict=True):
            cuts = np.array([*range(0, seconds - 3, 9), seconds])
            file.create_group(id).update(
                features=rng.integers(0, 256, (seconds, WIDTH), np.uint8).astype(dtype),
                gtscore=rng.random(seconds),
                gt_summary=np.arange(seconds) // 9 % 7 == 0,
                change_points=np.column_stack([cuts[:-1], cuts[1:] - 1]),
            )
    split = {"train_keys": ids[TESTED:], "val_keys": [], "test_keys": ids[:TESTED]}
    (folder / "mr_hisum_split.json").write_text(json.dumps(split))


def train(method, runs, until=None):
    options = ("-o", "epochs=1", "-o", f"batch_size={BATCH_SIZE}", "--device", "cpu")
    return command("run", "-m", method, "-d", "mrhisum", *options, "--runs", runs, until=until)


def has_trained(runs, minutes):
    begun = (file.stat().st_mtime for file in runs.glob("**/threads-*"))
    return time.time() - next(begun, time.time()) > 60 * minutes


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("what", choices=["epoch", "memory"])
parser.add_argument("--peer")
parser.add_argument("--videos", type=int, help="To train on. By default 512, or 30,000 for memory.")
parser.add_argument("--minutes", type=float, default=600, help="Of training, at most, for memory.")
given = parser.parse_args()
with tempfile.TemporaryDirectory() as os.environ["VSBENCH_DATA"]:
    data = Path(os.environ["VSBENCH_DATA"], "mrhisum")
    if given.what == "epoch":
        count, peer = given.videos or 512, load_peer(given.peer)
        write_mrhisum(data, np.random.default_rng(0).integers(121, 301, count + TESTED), "f4")
        for name in ("vasnet", "pglsum"):
            _, peak = train(name, data / name)
            seconds = histories(data / name)[0][-1]["seconds"]
            theirs = {"authors": peer[name](data)} if name in peer else {}
            report(f"{name}, {count} videos, {peak:.0f} MB", seconds, **theirs)
    else:
        count = given.videos or 30_000
        write_mrhisum(data, [200] * (count + TESTED), "u1")  # a quarter of the disk space
        runs = data / "runs"
        seconds, peak = train("vasnet", runs, lambda: has_trained(runs, given.minutes))
        print(f"vasnet, {count} videos: {seconds:.0f} s, {peak:.0f} MB")
