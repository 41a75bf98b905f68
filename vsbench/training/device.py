"""Choosing a device and a precision."""

import re

from vsbench.api.errors import VsbenchError

PRECISIONS = ("auto", "float32", "bfloat16")


def available_devices(request: str) -> list[str]:
    """The devices that "auto", "cpu", "cuda" or "cuda:N" stands for on this machine."""
    check_device_name(request)
    if request == "cpu":
        return ["cpu"]
    import torch

    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    gpus = [f"cuda:{index}" for index in range(count)]
    if request == "auto":
        return gpus or ["cpu"]
    if wanted := [gpu for gpu in gpus if request in ("cuda", gpu)]:
        return wanted
    found = ", ".join(gpus) or "no GPU"
    raise VsbenchError(
        f"device {request} was asked for, but torch finds {found}. Use --device auto"
    )


def check_device_name(request: str) -> None:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", request):
        raise VsbenchError(f"unknown device {request!r}. Choose from: auto, cpu, cuda, cuda:N")


def resolve_device(request: str = "auto") -> str:
    return available_devices(request)[0]


def resolve_precision(request: str, device: str) -> str:
    """bfloat16 is for CPUs that multiply in it natively; elsewhere it is slower."""
    if request == "float32":
        return request
    import torch

    if device == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return "bfloat16"
    if request == "bfloat16":
        raise VsbenchError("bfloat16 needs --device cpu and a CPU with AVX-512 BF16")
    return "float32"
