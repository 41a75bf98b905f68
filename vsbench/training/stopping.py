"""Stopping when the validation videos stop improving."""

import copy
import math
from collections.abc import Callable, Iterator
from typing import Any

from torch import nn

from vsbench._util.errors import VsbenchError
from vsbench.api.context import Context


def early_stopping(
    ctx: Context,
    epochs: int,
    patience: int | None,
    measure: Callable[[], float] | None = None,
    **state: Any,
) -> Iterator[int]:
    """`ctx.epochs`, ending with the networks as they were after the best epoch.

    Args:
        ctx: That of `fit`.
        epochs: The most that run.
        patience: Stop after so many without a new best. None runs them all.
        measure: Called after each epoch, and higher is better. By default `ctx.validate`.
        **state: As for `ctx.epochs`. Give each network as an argument of its own.
    """
    networks = {name: value for name, value in state.items() if isinstance(value, nn.Module)}
    if not networks:
        raise VsbenchError("early_stopping needs the networks, as in net=self.net")
    if ctx.checkpoint == "last":
        raise VsbenchError('early_stopping picks an epoch: declare checkpoint = "validation"')
    best: dict[str, Any] = {"value": -math.inf, "epoch": 0, "weights": {}}
    for epoch in ctx.epochs(epochs, **state, best_so_far=best):
        yield epoch
        if (value := float((measure or ctx.validate)())) > best["value"]:
            weights = {name: network.state_dict() for name, network in networks.items()}
            best.update(value=value, epoch=epoch, weights=copy.deepcopy(weights))
        elif patience is not None and epoch - best["epoch"] >= patience:
            break
    for name, saved in best["weights"].items():
        networks[name].load_state_dict(saved)
    if best["weights"]:
        ctx.log(best_epoch=best["epoch"])
