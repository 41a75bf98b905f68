"""OR-Tools' dynamic programme, compiled: for the thousands of shifts, and for long videos.

It chooses the same items. It keeps a bit per cell, where OR-Tools solves again for each item.
"""

import numpy as np

from vsbench._util.arrays import Array
from vsbench._util.compiling import compiled

kernel = compiled(nogil=True)


@kernel
def _solve(values: Array, weights: Array, capacity: int) -> Array:
    count, later = len(values), weights.sum()
    best, before = np.zeros(capacity + 1, np.int64), np.zeros(capacity + 1, np.int64)
    gains = np.zeros((count // 8 + 1, capacity + 1), np.uint8)
    for item in range(count):
        weight, value, bit = weights[item], values[item], np.uint8(1 << (item % 8))
        later -= weight
        # The way back starts from the full capacity, and the later items use up only so much.
        lowest = max(capacity - later, 0)
        low = max(weight, lowest)
        best, before = before, best
        best[lowest:low] = before[lowest:low]
        new, old, rest, gained = (
            best[low:],
            before[low:],
            before[low - weight :],
            gains[item // 8, low:],
        )
        for cell in range(len(new)):
            with_it = rest[cell] + value
            gained[cell] |= bit * np.uint8(with_it > old[cell])
            new[cell] = max(with_it, old[cell])
    chosen = np.zeros(count, np.bool_)
    for item in range(count - 1, -1, -1):
        if gains[item // 8, capacity] >> (item % 8) & 1:
            chosen[item] = True
            capacity -= weights[item]
    return chosen


@kernel
def solve_rows(values: Array, weights: Array, undecided: Array, room: Array, chosen: Array) -> None:
    """Add to each row of `chosen` the best of its undecided items that fit in its room."""
    for row in range(len(values)):
        items = np.flatnonzero(undecided[row])
        if len(items):
            unit = 0  # uniform shots need no cell per frame
            for weight in weights[items]:
                unit = np.gcd(unit, weight)
            chosen[row][items] = _solve(
                values[row][items], weights[items] // unit, room[row] // unit
            )
