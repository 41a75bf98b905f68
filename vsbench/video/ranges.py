"""Choosing the stretches of time that make a summary."""

import re

import numpy as np

from vsbench._util.arrays import Array
from vsbench._util.errors import VsbenchError, about
from vsbench.api.video import Video
from vsbench.evaluation.knapsack import knapsack
from vsbench.evaluation.segmentation import subdivide

LONGEST_PIECE = 0.45  # of the budget: whatever is left over then, over half of it is used
UNITS = 10_000  # of time in the budget, for the knapsack


def parse_budget(budget: float | str) -> tuple[float, bool]:
    """The amount, and whether it is in seconds rather than a share."""
    found = re.fullmatch(
        r"(\d*\.?\d+(?:e-?\d+)?) ?(%|s|sec|seconds?|min)?", str(budget).strip().lower()
    )
    if found and (amount := float(found[1]) * {"%": 0.01, "min": 60}.get(found[2], 1)):
        in_seconds = found[2] not in (None, "%")
        if in_seconds or amount <= 1:
            return amount, in_seconds
    raise VsbenchError(
        f"the budget {budget} is neither a share (0.15 or 15%) nor a time (30s or 2min)"
    )


def choose_ranges(video: Video, times: Array, scores: Array, seconds: float) -> Array:
    """(start, end) in seconds: the shots with the most score-seconds that fit in `seconds`."""
    if seconds >= times[-1]:
        return np.array([[0, times[-1]]])
    with about("the budget is too small for this video"):
        cuts = subdivide(times[np.append(0, video.shots[:, 1])], LONGEST_PIECE * seconds)
    step_times = times[video.step_bounds]
    # Above 0 everywhere, so that the budget is filled whatever the scores are.
    lifted = scores / (scores.max() or 1) + 1e-3
    integral = np.append(0, np.cumsum(lifted * np.diff(step_times)))
    values = np.diff(np.interp(cuts, step_times, integral))
    chosen = np.zeros(len(values) + 2, np.int8)
    chosen[1 + knapsack(values, np.ceil(np.diff(cuts) * UNITS / seconds), UNITS)] = 1
    return np.asarray(cuts[np.flatnonzero(np.diff(chosen))].reshape(-1, 2))
