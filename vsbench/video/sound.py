"""Reading a file's sound by position, so that it stays in step with the pictures."""

from collections.abc import Iterator

import av
import numpy as np
from av.container import InputContainer

from vsbench._util.arrays import Array
from vsbench.video.decoding import decoded

RATE = 48_000
JITTER = RATE // 100  # timestamps are rounded; only a larger jump is a real gap


class Sound:
    """Stereo samples, counted from `origin` seconds in the file's clock. Reads go forwards only."""

    def __init__(self, container: InputContainer, origin: float) -> None:
        self._pieces = self._decode(container, origin)
        self._piece = next(self._pieces, None)

    @staticmethod
    def _decode(container: InputContainer, origin: float) -> Iterator[tuple[int, Array]]:
        position, form, resampler = None, None, av.AudioResampler()
        for frame in decoded(container, container.streams.best("audio")):
            if form != (form := (frame.format.name, frame.layout.name, frame.rate)):
                resampler = av.AudioResampler("fltp", "stereo", RATE)
            stated = None if frame.time is None else round((frame.time - origin) * RATE)
            if position is None or (
                stated is not None and stated - position > -RATE and abs(stated - position) > JITTER
            ):
                position = stated or 0  # a jump far back is a restarted clock, which plays on
            frame.pts = None
            for piece in resampler.resample(frame):
                yield position, piece.to_ndarray()
                position += piece.samples

    def read(self, start: int, stop: int) -> Array:
        """Silence stands where the file has no sound."""
        samples = np.zeros((2, stop - start), np.float32)
        while self._piece is not None and self._piece[0] < stop:
            position, piece = self._piece
            first, last = max(position, start), min(position + piece.shape[1], stop)
            if first < last:
                samples[:, first - start : last - start] = piece[
                    :, first - position : last - position
                ]
            if position + piece.shape[1] > stop:
                break
            self._piece = next(self._pieces, None)
        return samples
