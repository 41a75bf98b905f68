"""Timing, and loading a peer that lives outside this repository."""

import os
import runpy
import signal
import subprocess
import sys
import time

import psutil


def best_time(work, repeats=5):
    """The fastest of several runs, in seconds, after one that warms up."""
    work()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def report(work, ours, **others):
    versus = (f"{name} {seconds:.3f} s ({seconds / ours:.2f}x)" for name, seconds in others.items())
    print("; ".join([f"{work}: vsbench {ours:.3f} s", *versus]), flush=True)


def load_peer(path):
    """The functions of an adapter file, which you write around a peer's own checkout."""
    return runpy.run_path(path) if path else {}


def command(*arguments, cores=None, until=None):
    """Run vsbench. Returns its seconds, and the peak MB of it and its workers together.

    It is interrupted once `until()` is true.
    """
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "vsbench", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    while True:
        try:
            # Any other child is a passing fork, which shares its parent's memory.
            workers = [
                child for child in process.children() if "vsbench.jobs.worker" in child.cmdline()
            ]
            family = [process, *workers]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            if until and until():
                process.send_signal(signal.SIGINT)
                process.communicate()
                return time.perf_counter() - started, peak / 2**20
            messages = process.communicate(timeout=0.25)[1]
            break
        except (subprocess.TimeoutExpired, psutil.NoSuchProcess):
            continue
    if process.returncode:
        sys.exit(messages.decode())
    return time.perf_counter() - started, peak / 2**20
