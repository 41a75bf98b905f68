"""An epoch of each published method beside its authors' code, on one core.

PEER is a file of your own with a function per method name. It takes lists of unit-length feature
tensors and of targets, and returns a function that trains the authors' model for one epoch.
"""

import argparse
import os
import tempfile

os.environ["OMP_NUM_THREADS"] = "1"

import torch

from common import best_time, command, load_peer, report
from generated import histories, training_set

STEPS, WIDTH = 300, 1024
VIDEOS = {"sumgan": 10, "drdsn": 20, "vasnet": 20, "casum": 20, "pglsum": 20}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("peer")
peer = load_peer(parser.parse_args().peer)
for name in filter(peer.__contains__, VIDEOS):
    features = [
        torch.nn.functional.normalize(torch.rand(STEPS, WIDTH)) for _ in range(VIDEOS[name])
    ]
    theirs = best_time(peer[name](features, list(torch.rand(len(features), STEPS))), repeats=1)
    for precision in ("float32", "auto"):
        with tempfile.TemporaryDirectory() as folder:
            data = training_set(folder, len(features), STEPS, WIDTH)
            settings = ("--precision", precision, "--device", "cpu", "--runs", folder)
            command("run", "-m", name, "-o", "epochs=2", *data, *settings, cores=1)
            report(f"{name}, {precision}", histories(folder)[0][-1]["seconds"], authors=theirs)
