"""Tone mapping: from HDR signals (ITU-R BT.2100) to ordinary BT.709."""

import atexit
import os
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from vsbench._util.arrays import Array

PQ, HLG = 16, 18  # transfer characteristics, as ITU-T H.273 numbers them
WHITE_NITS, HLG_PEAK_NITS = 203, 1000  # ITU-R BT.2408
KNEE = 0.6  # of white; brighter light is compressed, and not clipped
POINTS = 49
TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
LUMA = np.array([0.2627, 0.6780, 0.0593])


def _nits(signal: Array, transfer: int) -> Array:
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        return np.asarray(10_000 * ratio ** (1 / 0.1593017578125))
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, bright)
    return np.asarray(HLG_PEAK_NITS * scene * (scene @ LUMA)[:, None] ** 0.2)


def tone_mapped(signal: Array, transfer: int) -> Array:
    """Rows of BT.2020 RGB, as rows of BT.709 RGB. Both run from 0 to 1."""
    light = np.maximum(_nits(signal, transfer) @ TO_BT709.T / WHITE_NITS, 0)
    peak = np.maximum(light.max(axis=1, keepdims=True), KNEE)  # by it, so that hues stay
    compressed = KNEE + (1 - KNEE) * (peak - KNEE) / (peak - KNEE + 1 - KNEE)
    return np.asarray((light * compressed / peak) ** (1 / 2.4))


@cache
def table_file(transfer: int) -> str:
    """For FFmpeg's lut3d filter. swscale's own tone mapping takes seconds to start."""
    signal = np.indices((POINTS,) * 3).reshape(3, -1)[::-1].T / (POINTS - 1)
    descriptor, name = tempfile.mkstemp(".cube")
    atexit.register(Path(name).unlink, missing_ok=True)
    with os.fdopen(descriptor, "w") as file:
        header = f"LUT_3D_SIZE {POINTS}"
        np.savetxt(file, tone_mapped(signal, transfer), "%.4f", header=header, comments="")
    return name
