"""The cores and memory that this process may use, within a container's limits."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

CGROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def _groups(controller: str) -> Iterator[Path]:
    """This process's control group and those above it, in version 1 or 2. Any may set a limit."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(name.lstrip("/"))
            yield from (CGROUPS / controllers / level for level in (own, *own.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    """Empty if a file is missing, or says "max"."""
    with contextlib.suppress(OSError, ValueError):
        return [int(word) for file in files for word in (group / file).read_text().split()]
    return []


def cores() -> int:
    limits = [len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1]
    for group in _groups("cpu"):
        share = _numbers(group, "cpu.max") or _numbers(
            group, "cpu.cfs_quota_us", "cpu.cfs_period_us"
        )
        if share and share[0] > 0:
            limits.append(max(1, round(share[0] / share[1])))
    return min(limits)


def free_memory() -> int:
    limits = [int(psutil.virtual_memory().available)]
    for group in _groups("memory"):
        if limit := _numbers(group, "memory.max") or _numbers(group, "memory.limit_in_bytes"):
            # Its total use would count cached files, which give way.
            stat = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
            limits.append(limit[0] - int(stat.get("anon") or stat.get("total_rss") or 0))
    return min(limits)
