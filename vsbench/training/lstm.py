"""A drop-in `nn.LSTM` that trains faster on a CPU at small batch sizes."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vsbench._util.arrays import Array
from vsbench.training._kernels import recurrence
from vsbench.training.products import differentiable_gradients, on_fast_path, operand_dtype, product

LARGEST_BATCH = 4  # above it, torch's matrix products beat one vector product per sequence


def _pack(weights: Tensor, dtype: torch.dtype) -> Array:
    """Not cached: `weight.data.clamp_()` changes weights without a trace."""
    size, per_word = weights.shape[1], 4 // dtype.itemsize
    words = weights.to(dtype).contiguous()
    if size % per_word:
        words = nn.functional.pad(words, (0, 1))
    if per_word == 2:
        words = words.view(torch.int32)
    packed = words.new_empty(recurrence.padded(size) // per_word, len(words)).numpy()
    packed[words.shape[1] :] = 0
    recurrence.transpose_into(words.numpy(), packed)
    return packed


def _plain_layer(
    x: Tensor, w_ih: Tensor, w_hh: Tensor, bias: Tensor, h: Tensor, c: Tensor, steps: int
) -> tuple[Tensor, Tensor]:
    hidden = []
    for gates in (x @ w_ih.T + bias).expand(steps, -1, -1):
        i, f, g, o = (gates + h @ w_hh.T).chunk(4, dim=1)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        h = o.sigmoid() * c.tanh()
        hidden.append(h)
    return torch.stack(hidden), c


class _Layer(torch.autograd.Function):
    """One layer in one direction. All but the recurrence is whole-sequence products."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        w_ih: Tensor,
        w_hh: Tensor,
        bias: Tensor,
        h: Tensor,
        c: Tensor,
        steps: int,
    ) -> tuple[Tensor, Tensor]:
        ctx.inputs = x, w_ih, w_hh, bias, h, c, steps
        dtype, (batch, size) = operand_dtype(), h.shape
        rows, w_ih = x.detach().flatten(0, 1).to(dtype), w_ih.detach().to(dtype)
        gates = product(rows, w_ih.T).add_(bias).view(len(x), batch, 4 * size)
        gates = gates.expand(steps, -1, -1).contiguous()
        hidden, cells = x.new_empty(steps + 1, batch, size), x.new_empty(steps + 1, batch, size)
        hidden[0], cells[0] = h, c
        packed = _pack(w_hh.detach(), dtype)
        recurrence.forward(packed, gates.numpy(), hidden.numpy(), cells.numpy())
        ctx.save_for_backward(rows, w_ih, torch.from_numpy(packed), gates, hidden, cells)
        return hidden[1:].clone(), cells[-1].clone()

    @staticmethod
    def backward(ctx: Any, d_hidden: Tensor, d_cell: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            return differentiable_gradients(ctx, _plain_layer, d_hidden, d_cell)
        rows, w_ih, packed, gates, hidden, cells = ctx.saved_tensors
        d_gates, d_c = torch.empty_like(gates), d_cell.clone(memory_format=torch.contiguous_format)
        arrays = (t.numpy() for t in (packed, gates, cells, d_hidden.contiguous(), d_c, d_gates))
        d_h = torch.from_numpy(np.ascontiguousarray(recurrence.backward(*arrays)))

        batch, dtype = len(d_h), rows.dtype
        d_steps = d_gates.flatten(0, 1).to(dtype)
        d_rows = d_steps if len(rows) == len(d_steps) else d_gates.sum(0).to(dtype)
        x, input_weights, hidden_weights, bias = ctx.needs_input_grad[:4]
        return (
            product(d_rows, w_ih).unflatten(0, (-1, batch)) if x else None,
            product(d_rows.T, rows) if input_weights else None,
            product(d_steps.T, hidden[:-1].flatten(0, 1).to(dtype)) if hidden_weights else None,
            d_gates.flatten(0, 1).sum(0) if bias else None,
            d_h,
            d_c,
            None,
        )


class LSTM(nn.LSTM):
    """`nn.LSTM`, with the same arguments, weights and results.

    Whatever the fast path does not cover (GPUs, packed sequences, projections, large batches,
    other dtypes) is left to `nn.LSTM`.
    """

    def forward(self, input: Any, hx: tuple[Tensor, Tensor] | None = None) -> Any:
        if not isinstance(input, Tensor) or not on_fast_path(input) or self.proj_size:
            return super().forward(input, hx)
        if input.dim() == 2:
            state = None if hx is None else (hx[0][:, None], hx[1][:, None])
            output, (h, c) = self._over_time(input[:, None], state)
            return output[:, 0], (h[:, 0], c[:, 0])
        if input.dim() != 3 or input.shape[0 if self.batch_first else 1] > LARGEST_BATCH:
            return super().forward(input, hx)
        output, final = self._over_time(input.transpose(0, 1) if self.batch_first else input, hx)
        return output.transpose(0, 1) if self.batch_first else output, final

    def repeating(self, input: Tensor, steps: int) -> Tensor:
        """The outputs, (steps, batch, width), for an `input` of (batch, width) at every step."""
        if on_fast_path(input) and not self.proj_size and len(input) <= LARGEST_BATCH:
            return self._over_time(input[None], None, steps)[0]  # projects it only once
        inputs, time = input.expand(steps, -1, -1), int(self.batch_first)
        outputs: Tensor = self(inputs.transpose(0, time))[0]
        return outputs.transpose(0, time)

    def _over_time(
        self, x: Tensor, hx: tuple[Tensor, Tensor] | None, repeats: int | None = None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        steps, directions = repeats or len(x), 1 + self.bidirectional
        shape = (self.num_layers * directions, x.shape[1], self.hidden_size)
        h, c = hx or (x.new_zeros(shape), x.new_zeros(shape))
        # The compiled loop checks no bounds.
        self.check_input(x, None)
        self.check_hidden_size(h, shape)
        self.check_hidden_size(c, shape)
        last_h, last_c = [], []
        for layer in range(self.num_layers):
            if layer:
                x = nn.functional.dropout(x, self.dropout, self.training)
            outputs = []
            for reverse in range(directions):
                index = layer * directions + reverse
                w_ih, w_hh, *biases = self.all_weights[index]
                bias = biases[0] + biases[1] if biases else x.new_zeros(len(w_hh))
                hidden, cell = _Layer.apply(  # type: ignore[no-untyped-call]
                    x.flip(0) if reverse else x, w_ih, w_hh, bias, h[index], c[index], steps
                )
                outputs.append(hidden.flip(0) if reverse else hidden)
                last_h.append(hidden[-1])
                last_c.append(cell)
            x = torch.cat(outputs, dim=2) if self.bidirectional else outputs[0]
        return x, (torch.stack(last_h), torch.stack(last_c))


class LSTMScorer(nn.Module):
    """A bidirectional LSTM that gives each row of (steps, width) a score between 0 and 1."""

    def __init__(self, n_features: int, size: int, layers: int) -> None:
        super().__init__()
        self.lstm = LSTM(n_features, size, layers, bidirectional=True)
        self.output = nn.Linear(2 * size, 1)

    def forward(self, features: Tensor) -> Tensor:
        return torch.sigmoid(self.output(self.lstm(features)[0]))[:, 0]
