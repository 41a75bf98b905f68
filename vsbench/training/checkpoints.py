"""Saving and restoring training state and weights, without pickled objects."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vsbench.api.errors import VsbenchError
from vsbench.api.files import atomic
from vsbench.api.method import BaseMethod

_NUMPY = "__numpy__"
_NUMPY_VALUES = (np.ndarray, np.generic)


def _convert(value: Any, leaf: Any) -> Any:
    if isinstance(value, dict) and _NUMPY not in value:
        converted = value.copy()
        if hasattr(value, "_metadata"):  # a module's state carries its layers' versions
            converted._metadata = value._metadata  # type: ignore[attr-defined]
        converted.update({key: _convert(item, leaf) for key, item in value.items()})
        return converted
    if type(value) in (list, tuple):
        return type(value)(_convert(item, leaf) for item in value)
    return leaf(value)


def save(path: Path, content: Mapping[str, Any]) -> None:
    def tagged(value: Any) -> Any:
        return (
            {_NUMPY: torch.from_numpy(np.array(value))}
            if isinstance(value, _NUMPY_VALUES)
            else value
        )

    with atomic(path) as partial:
        torch.save(_convert(dict(content), tagged), partial)


def load(path: Path) -> Any:
    def untagged(value: Any) -> Any:
        return value[_NUMPY].numpy()[()] if isinstance(value, dict) else value

    return _convert(torch.load(path, map_location="cpu", weights_only=True), untagged)


def capture(state: Mapping[str, Any]) -> dict[str, Any]:
    for name, value in state.items():
        if not hasattr(value, "state_dict") and not isinstance(
            value, Tensor | np.ndarray | dict | list
        ):
            raise VsbenchError(
                f"ctx.epochs cannot restore {name!r}, a {type(value).__name__}. Pass an object "
                "with state_dict, or a tensor, array, dict or list that the loop changes in place"
            )
    return {
        name: value.state_dict() if hasattr(value, "state_dict") else value
        for name, value in state.items()
    }


def restore(state: Mapping[str, Any], saved: Mapping[str, Any], device: str) -> None:
    def placed(value: Any) -> Any:
        return value.to(device) if isinstance(value, Tensor) else value

    for name, value in state.items():
        if hasattr(value, "load_state_dict"):
            value.load_state_dict(saved[name])
        elif isinstance(value, Tensor):
            value.detach().copy_(saved[name])
        elif isinstance(value, dict):
            value.clear()
            value.update(_convert(saved[name], placed))
        else:
            value[:] = _convert(saved[name], placed)


def networks(method: BaseMethod) -> dict[str, nn.Module]:
    return {name: value for name, value in vars(method).items() if isinstance(value, nn.Module)}


def copy_of(method: BaseMethod) -> BaseMethod:
    """A deep copy scatters an LSTM's weights, which cuDNN would then gather at every call."""
    twin = copy.deepcopy(method)
    for network in networks(twin).values():
        for layer in network.modules():
            if isinstance(layer, nn.RNNBase):
                layer.flatten_parameters()
    return twin


def weights_of(method: BaseMethod) -> dict[str, Any]:
    """What a trained method keeps in its attributes: networks, tensors, arrays and numbers."""
    values = {
        name: value
        for name, value in vars(method).items()
        if isinstance(value, Tensor | int | float)
        or (isinstance(value, _NUMPY_VALUES) and value.dtype.kind in "biuf")
    }
    return {
        "networks": capture(networks(method)),
        "values": values,
        "attributes": list(vars(method)),
    }


def load_weights(method: BaseMethod, path: Path, device: str) -> None:
    saved, built = load(path), networks(method)
    if absent := sorted(set(saved["attributes"]) - saved["values"].keys() - vars(method).keys()):
        raise VsbenchError(
            f"{method.name} cannot load its weights: create self.{absent[0]} in build(), not in "
            "fit(), "
            "or make it an array"
        )
    restore(built, saved["networks"], device)
    for name, value in saved["values"].items():
        setattr(method, name, value.to(device) if isinstance(value, Tensor) else value)
