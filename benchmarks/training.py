"""Cycle-SUM through `vsbench run`, against the plain baseline.

epoch   one epoch on one core, for short and long videos and both feature widths
curves  losses and epoch times on a real fold, with the baseline in a worker too
folds   five folds on two cores, against one job at a time on one core
gpu     seconds per job on one GPU, against one plain job at a time
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from common import command, report
from generated import histories, training_set

PLAIN = ("--plugin", Path(__file__).with_name("plain_cyclesum.py"), "run", "-m", "plain")
OURS = ("run", "-m", "cyclesum")
REAL = ("-d", "summe-resnet18", "--metric", "f1")
PRECISIONS = ("float32", "auto")
CASES = {"60x512": 18, "60x1024": 18, "1300x512": 3, "1300x1024": 3}  # steps x width: videos


def variants(names, *arguments):
    """Each variant's histories. "auto" is the default precision."""
    found = {}
    for name in names:
        with tempfile.TemporaryDirectory() as runs:
            settings = ("--precision", name.replace("plain", "float32"), "--device", "cpu", "-j", 1)
            method = PLAIN if name == "plain" else OURS
            command(
                *method, *arguments, "-o", "pretrain_epochs=0", *settings, "--runs", runs, cores=1
            )
            found[name] = histories(runs)
    return found


def report_epochs(work, found):
    """The first epoch, which warms up, is left out."""
    seconds = {
        name: np.median([row["seconds"] for rows in jobs for row in rows[1:]])
        for name, jobs in found.items()
    }
    for name in PRECISIONS:
        report(f"{work}, {name}", seconds[name], plain=seconds["plain"])


def epoch(given):
    for case in given.cases:
        with tempfile.TemporaryDirectory() as folder:
            steps, width = map(int, case.split("x"))
            found = variants(
                PRECISIONS, *training_set(folder, CASES[case], steps, width), "-o", "epochs=2"
            )
            script = [sys.executable, PLAIN[1], Path(folder, "data.h5")]
            plain = subprocess.check_output(script, env=os.environ | {"OMP_NUM_THREADS": "1"})
            report_epochs(f"{CASES[case]} videos of {case}", found | {"plain": [json.loads(plain)]})


def curves(given):
    found = variants(["plain", *PRECISIONS], *REAL, "--fold", 0, "--seeds", 3, "-o", "epochs=3")
    report_epochs("SumMe, fold 0", found)
    for key in sorted(found["plain"][0][0].keys() - {"loop", "epoch", "seconds"}):
        for name, jobs in found.items():
            values = np.array([[row[key] for row in rows] for rows in jobs])
            ranges = (
                f"{low:7.4f} to {high:7.4f}"
                for low, high in zip(values.min(0), values.max(0), strict=True)
            )
            print(f"{key:11}{name:8}", " | ".join(ranges))


def timed(*arguments, cores=None):
    with tempfile.TemporaryDirectory() as runs:
        return command(*arguments, *REAL, "--runs", runs, cores=cores)[0]


def folds(given):
    on_cpu = (*OURS, "-o", "pretrain_epochs=0", "--device", "cpu")
    report(
        "five folds on two cores",
        timed(*on_cpu, cores=2),
        one_core=timed(*on_cpu, "-j", 1, cores=1),
    )


def gpu(given):
    """Plain jobs run one at a time, so two of them give their rate."""
    shared = ("-o", "pretrain_epochs=0", "--device", given.device)
    ours = timed(*OURS, *shared, "--seeds", 4) / 20
    plain = timed(*PLAIN, *shared, "--fold", 0, "--fold", 1, "-j", 1) / 2
    report(f"per job on {given.device}", ours, plain=plain)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=["epoch", "curves", "folds", "gpu"])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--device", default="cuda:0", help="for gpu")
    given = parser.parse_args()
    globals()[given.what](given)
