"""The global random generators of Python, NumPy and (once imported) torch."""

import random
import sys
from typing import Any

import numpy as np


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def random_state(rng: np.random.Generator, device: str) -> dict[str, Any]:
    import torch

    legacy: Any = np.random.get_state()  # noqa: NPY002
    return {
        "rng": rng.bit_generator.state,
        "python": random.getstate(),
        "numpy": (legacy[0], legacy[1].tolist(), *legacy[2:]),
        "torch": torch.get_rng_state(),
        "cuda": None if device == "cpu" else torch.cuda.get_rng_state(device),
    }


def set_random_state(state: dict[str, Any], rng: np.random.Generator, device: str) -> None:
    import torch

    rng.bit_generator.state = state["rng"]
    random.setstate(state["python"])
    np.random.set_state(state["numpy"])  # noqa: NPY002
    torch.set_rng_state(state["torch"])
    if state["cuda"] is not None:
        torch.cuda.set_rng_state(state["cuda"], device)
