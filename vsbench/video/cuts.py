"""Finding a video's real cuts, blanks and transitions, from a tiny copy of each frame."""

from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from vsbench._util.arrays import Array
from vsbench.video.containers import open_media
from vsbench.video.decoding import Cursor, Frames
from vsbench.video.timing import Timing

HEIGHT, WIDTH = 12, 16
# Differences are means over the pixels, out of 255.
SMALLEST_CUT, CUT_OVER_MOTION = 6, 3
FLAT, DARK = 2, 24
SMALLEST_TRANSITION, STRAY_SHARE, UNDER_WAY = 16, 0.06, 0.04
TRANSITION_SECONDS = (0.25, 0.6)  # on each side of a frame
CHUNK = 4096


class Glimpses(dict[int, bytes]):
    """By frame number, for those that were decoded."""

    def __init__(self) -> None:
        self._scaler = VideoReformatter()

    def add(self, number: int, frame: av.VideoFrame) -> None:
        tiny = self._scaler.reformat(
            frame, WIDTH, HEIGHT, "rgb24", interpolation="POINT", threads=1
        )
        self[number] = tiny.to_ndarray().tobytes()

    def arrays(self) -> tuple[Array, Array]:
        numbers = sorted(self)
        pixels = np.frombuffer(b"".join(self[number] for number in numbers), np.uint8)
        return np.array(numbers), pixels.reshape(len(numbers), -1, 3)


def _distance(first: Array, second: Array) -> Array:
    return np.asarray((np.maximum(first, second) - np.minimum(first, second)).mean(axis=(1, 2)))


def _cuts(pixels: Array) -> Array:
    """The places of the glimpses that differ from the last far more than their neighbours do."""
    change = np.pad(_distance(pixels[1:], pixels[:-1]), 2)
    nearby = np.sort([change[:-4], change[1:-3], change[3:-1], change[4:]], axis=0)[-2]
    return 1 + np.flatnonzero(change[2:-2] > np.maximum(SMALLEST_CUT, CUT_OVER_MOTION * nearby))


def _blank(pixels: Array) -> Array:
    """Black, white or one grey throughout. A plain colour may be meant."""
    low, high = pixels.min(axis=(1, 2)), pixels.max(axis=(1, 2))
    return np.asarray((high < DARK) | (high - low <= 4 * FLAT))


def _in_transition(pixels: Array, times: Array, places: Array) -> Array:
    """In a fade, dissolve or wipe, each pixel lies between what it was and what it becomes."""
    found, own = np.zeros(len(places), bool), pixels[places]
    for seconds in TRANSITION_SECONDS:
        nearest = (np.searchsorted(times, times[places] + shift) for shift in (-seconds, seconds))
        before, after = (pixels[place.clip(max=len(times) - 1)] for place in nearest)
        stray = _distance(own, own.clip(np.minimum(before, after), np.maximum(before, after)))
        whole = _distance(before, after)
        moved = np.minimum(_distance(own, before), _distance(own, after))
        found |= (
            (whole > SMALLEST_TRANSITION)
            & (stray < STRAY_SHARE * whole)
            & (moved > np.maximum(UNDER_WAY * whole, 4 * stray))
        )
    return found


def clean_shots(path: Path, timing: Timing, glimpses: Glimpses) -> Array:
    """(start, end) in seconds of the stretches between cuts that are neither blank nor in transition."""
    numbers, pixels = glimpses.arrays()
    unseen = [n for cut in _cuts(pixels) for n in range(numbers[cut - 1] + 1, numbers[cut])]
    if unseen:  # frames that were skipped, among which a cut lies
        with open_media(path) as container:
            cursor = Cursor(Frames(container, timing))
            for number in unseen:
                glimpses.add(number, cursor.at(number))
        numbers, pixels = glimpses.arrays()
    bounds = timing.bounds
    chunks = np.array_split(np.arange(len(numbers)), -(-len(numbers) // CHUNK))
    unfit = np.concatenate([_in_transition(pixels, bounds[numbers], places) for places in chunks])
    unfit |= _blank(pixels)
    edges = np.union1d([0, *_cuts(pixels), len(numbers)], 1 + np.flatnonzero(np.diff(unfit)))
    first, last = edges[:-1].astype(int), edges[1:].astype(int) - 1
    starts, ends = numbers[first], numbers[last] + 1
    starts[0], ends[-1] = 0, len(bounds) - 1
    return np.asarray(bounds[np.column_stack([starts, ends])[~unfit[first]]])
