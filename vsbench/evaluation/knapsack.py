"""The exact 0/1 knapsack that chooses shots."""

import numpy as np
from numpy.typing import ArrayLike

from vsbench._util.arrays import Array, as_scores, integers
from vsbench._util.errors import VsbenchError
from vsbench.api.protocol import Rounding

PRECISION_BITS = 40
MOST_ROWS_FOR_OR_TOOLS = 24
MOST_WORK_FOR_OR_TOOLS = 300_000_000  # items squared, times capacity


def knapsack(values: ArrayLike, weights: ArrayLike, capacity: int) -> Array:
    """The indices of the most valuable items that fit.

    Among equal optima earlier items win, and items worth 0 are never taken.

    Args:
        values: Each item's worth, from 0 up.
        weights: Each item's length, a whole number from 1 up.
        capacity: The largest total length.
    """
    worth, lengths = as_scores(values), integers("weights", weights, 1)
    if len(worth) != len(lengths) or (lengths < 1).any() or capacity < 0:
        raise VsbenchError(
            "a knapsack needs one positive weight per value, and a capacity from 0 up"
        )
    if not len(worth):
        return np.empty(0, np.int64)
    return np.flatnonzero(solve(to_integers(worth[None]), lengths, int(capacity))[0])


def to_integers(values: Array, rounding: Rounding = "exact") -> Array:
    """OR-Tools takes integers. Scaling each row by a power of two keeps its ties."""
    if rounding == "x1000":
        if values.max() > 2**PRECISION_BITS / 1000:
            raise VsbenchError("the scores are too large for x1000 rounding")
        return np.asarray(1000 * values).astype(np.int64)
    _, exponents = np.frexp(values.max(axis=1, keepdims=True))
    return np.asarray(np.rint(np.ldexp(values, PRECISION_BITS - exponents))).astype(np.int64)


def solve(values: Array, weights: Array, capacity: int) -> Array:
    """For each row of integer values, a mask of the chosen items."""
    chosen, undecided = _settle_by_bounds(values, weights, capacity)
    room = capacity - chosen @ weights
    undecided &= weights <= room[:, None]
    all_fit = undecided @ weights <= room
    chosen[all_fit] |= undecided[all_fit]
    undecided[all_fit] = False
    work = undecided.sum(axis=1) ** 2.0 @ room
    if len(values) > MOST_ROWS_FOR_OR_TOOLS or work > MOST_WORK_FOR_OR_TOOLS:
        from vsbench.evaluation.knapsack_table import solve_rows  # Numba is slow to start

        solve_rows(np.ascontiguousarray(values), np.array(weights), undecided, room, chosen)
        return chosen

    # Imported late: it has crashed beside other native libraries, which training may load.
    from ortools.algorithms.python import knapsack_solver

    solver = knapsack_solver.KnapsackSolver(
        knapsack_solver.SolverType.KNAPSACK_DYNAMIC_PROGRAMMING_SOLVER, "keyshots"
    )
    solver.set_use_reduction(False)
    for row in np.flatnonzero(~all_fit):
        items = undecided[row].nonzero()[0]
        solver.init(values[row, items].tolist(), [weights[items].tolist()], [room[row]])
        solver.solve()
        chosen[row, items] = [solver.best_solution_contains(i) for i in range(len(items))]
    return chosen


def _settle_by_bounds(values: Array, weights: Array, capacity: int) -> tuple[Array, Array]:
    """The items that every optimum has, and those that only some may have.

    Price capacity at the density of the first item that a greedy fill cannot take. Going against
    an item's profit at that price lowers the fractional bound by as much; if that puts it below
    the greedy value, no optimum does so. The solver's cost is the table of what is left.
    """
    worth = np.where(weights <= capacity, values, 0).astype(np.float64)
    rows = np.arange(len(worth))[:, None]
    order = np.argsort(-worth / weights, axis=1)
    ranked, lengths = worth[rows, order], weights[order]
    greedy = np.cumsum(lengths, axis=1) <= capacity
    slack = capacity - (lengths * greedy).sum(axis=1, keepdims=True)
    filler = np.where(~greedy & (lengths <= slack), ranked, 0).max(axis=1, keepdims=True)
    price = np.where(greedy, 0, ranked / lengths).max(axis=1, keepdims=True)
    rounding_margin = 1e-9 * worth.sum(axis=1, keepdims=True)
    gap = price * slack - filler + rounding_margin
    profit = worth - price * weights
    masks = profit > gap, (np.abs(profit) <= gap) & (worth > 0)
    return np.ascontiguousarray(masks[0]), np.ascontiguousarray(masks[1])
