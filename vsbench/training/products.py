"""Matrix products on the CPU, by the fastest route and in the job's precision."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, cast

import torch
from torch import Tensor, nn

from vsbench.training._kernels.recurrence import transpose_into

_DTYPE = ContextVar("dtype", default=torch.float32)
# torch's default BLAS does not use AVX-512 on AMD processors; oneDNN does.
_ONEDNN = torch.backends.cpu.get_cpu_capability() == "AVX512"
count = 0
"""Of the layers that have run in the job's precision, so that a record can say if any did."""


@contextmanager
def precision(name: str) -> Iterator[None]:
    """Round the inputs of products, or keep them in "float32".

    "bfloat16" rounds this package's products on a CPU, and "tf32" rounds cuDNN's on a GPU.
    """
    cudnn: Any = torch.backends.cudnn
    token = _DTYPE.set(torch.float32 if name == "tf32" else getattr(torch, name))
    # Reading `allow_tf32` raises once anybody has set the newer flags; setting it sets them all.
    allowed, cudnn.allow_tf32 = cudnn.rnn.fp32_precision == "tf32", name == "tf32"
    try:
        yield
    finally:
        _DTYPE.reset(token)
        cudnn.allow_tf32 = allowed


def operand_dtype() -> torch.dtype:
    global count
    count += 1
    return _DTYPE.get()


def on_fast_path(tensor: Tensor) -> bool:
    return (
        tensor.is_cpu
        and tensor.dtype == torch.float32
        and tensor.numel() > 0
        and not torch.is_autocast_enabled("cpu")
    )


def _transposed(matrix: Tensor) -> Tensor:
    """Several times faster than `matrix.T.contiguous()`."""
    result = matrix.new_empty(matrix.shape[::-1])
    transpose_into(matrix.detach().numpy(), result.numpy())
    return result


def product(left: Tensor, right: Tensor) -> Tensor:
    """left @ right in float32, for matrices or stacks of one dtype. Outside autograd."""
    linear = getattr(torch.ops.mkldnn, "_linear_pointwise", None) if _ONEDNN else None
    if left.dtype == torch.float32 and left.dim() == 2 and linear:
        if not left.is_contiguous() and left.T.is_contiguous():
            left = _transposed(left.T)
        # oneDNN takes a plain loop, a thousand times slower, for weights with gaps between rows.
        weights = right.T if right.is_contiguous() else right.T.contiguous()
        result: Tensor = linear(left, weights, None, "none", [], "")
        return result
    return (left @ right).float()


def differentiable_gradients(
    ctx: Any, plain: Callable[..., Any], *gradients: Tensor
) -> tuple[Tensor | None, ...]:
    """For a backward pass that is itself differentiated: that of the same function in torch."""
    ctx.saved_tensors  # noqa: B018  raises if a weight has been changed since
    # Through aliases, or an input that depends on another would pass its gradient on twice.
    inputs = [x.view_as(x) if isinstance(x, Tensor) else x for x in ctx.inputs]
    wanted = [x for x, needed in zip(inputs, ctx.needs_input_grad, strict=True) if needed]
    found = iter(torch.autograd.grad(plain(*inputs), wanted, gradients, create_graph=True))
    return tuple(next(found) if needed else None for needed in ctx.needs_input_grad)


class _Matmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        ctx.inputs = left, right
        left, right = left.to(operand_dtype()), right.to(operand_dtype())
        ctx.save_for_backward(left, right)
        return product(left, right)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            return differentiable_gradients(ctx, torch.matmul, gradient)
        left, right = ctx.saved_tensors
        gradient = gradient.to(left.dtype)
        d_left = product(gradient, right.mT) if ctx.needs_input_grad[0] else None
        # Computed transposed: that is how a layer's weights lie in memory.
        d_right = product(gradient.mT, left).mT if ctx.needs_input_grad[1] else None
        return d_left, d_right


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`, faster on a CPU where `right` is a matrix or both are equal stacks."""
    stacks = left.dim() == right.dim() == 3 and len(left) == len(right)
    if not ((stacks or right.dim() == 2) and on_fast_path(left) and on_fast_path(right)):
        return left @ right
    if stacks:
        return cast(Tensor, _Matmul.apply(left, right))
    rows: Tensor = _Matmul.apply(left.reshape(-1, left.shape[-1]), right)  # type: ignore[no-untyped-call]
    return rows.view(*left.shape[:-1], -1)


class Linear(nn.Linear):
    """`nn.Linear`, faster on a CPU."""

    def forward(self, input: Tensor) -> Tensor:
        output = matmul(input, self.weight.T)
        return output if self.bias is None else output + self.bias
