"""Parameter updates."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vsbench._util.arrays import Array
from vsbench.training._kernels.recurrence import kernel
from vsbench.training.products import on_fast_path


@kernel
def _clipped_rmsprop(weights: Array, gradients: Array, averages: Array, settings: Array) -> None:
    lr, alpha, rest, eps, clip = settings[0], settings[1], settings[2], settings[3], settings[4]
    for i in range(len(weights)):
        averages[i] = alpha * averages[i] + rest * gradients[i] * gradients[i]
        weight = weights[i] - lr * gradients[i] / (np.sqrt(averages[i]) + eps)
        weight = clip if weight > clip else weight
        weights[i] = -clip if weight < -clip else weight


def _each(name: str, tensors: list[Tensor], *others: Any, **settings: float) -> Any:
    """A method of each tensor, by one call of torch's private function for it if there is one."""
    if together := getattr(torch, f"_foreach_{name}", None):
        return together(tensors, *others, **settings)
    columns = (other if isinstance(other, list) else [other] * len(tensors) for other in others)
    return [
        getattr(own, name)(*rest, **settings) for own, *rest in zip(tensors, *columns, strict=True)
    ]


class ClippedRMSprop(torch.optim.Optimizer):
    """`torch.optim.RMSprop`, then every weight clamped to +-clip: one pass over memory on a CPU."""

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float,
        clip: float,
        alpha: float = 0.99,
        eps: float = 1e-8,
    ) -> None:
        super().__init__(params, {"lr": lr, "clip": clip, "alpha": alpha, "eps": eps})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            lr, alpha, eps, clip = (group[key] for key in ("lr", "alpha", "eps", "clip"))
            weights = [weight for weight in group["params"] if weight.grad is not None]
            gradients = [weight.grad for weight in weights]
            averages = [self._average(weight) for weight in weights]
            if all(on_fast_path(weight) and weight.is_contiguous() for weight in weights):
                settings = np.array([lr, alpha, 1 - alpha, eps, clip], np.float32)
                for tensors in zip(weights, gradients, averages, strict=True):
                    _clipped_rmsprop(*(t.detach().reshape(-1).numpy() for t in tensors), settings)
                torch.autograd.graph.increment_version(weights)
            else:
                _each("mul_", averages, alpha)
                _each("addcmul_", averages, gradients, gradients, value=1 - alpha)
                scales = _each("sqrt", averages)
                _each("add_", scales, eps)
                _each("addcdiv_", weights, gradients, scales, value=-lr)
                _each("clamp_min_", weights, -clip)
                _each("clamp_max_", weights, clip)

    def _average(self, weight: Tensor) -> Any:
        state = self.state[weight]
        if not state:
            state["square_avg"] = torch.zeros_like(weight)
        return state["square_avg"]


def descend(
    optimizer: torch.optim.Optimizer, loss: Tensor | None = None, max_norm: float | None = None
) -> None:
    """Add the gradient of `loss`, clip the optimizer's gradients to a norm, step and clear them."""
    if loss is not None:
        loss.backward()  # type: ignore[no-untyped-call]
    if max_norm is not None:
        weights = (weight for group in optimizer.param_groups for weight in group["params"])
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        if gradients[0].is_cpu:
            # Dot products are faster than torch's norm, and most steps need no scaling.
            norm = sum(float(g.ravel() @ g.ravel()) for g in gradients) ** 0.5
            if not norm <= max_norm:
                _each("mul_", gradients, max_norm / norm)
        else:
            total = nn.utils.get_total_norm(gradients)
            _each("mul_", gradients, (max_norm / total).clamp(max=1))
    optimizer.step()
    optimizer.zero_grad()


@contextmanager
def frozen(module: nn.Module) -> Iterator[None]:
    """Passes inside the block send gradients through the module, but compute none for it."""
    weights = [weight for weight in module.parameters() if weight.requires_grad]
    for weight in weights:
        weight.requires_grad_(False)
    try:
        yield
    finally:
        for weight in weights:
            weight.requires_grad_(True)
