"""Reading a file's sound by position, in step with the pictures, and writing it."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer, OutputContainer

from vsbench._util.arrays import Array
from vsbench.video.decoding import Damage
from vsbench.video.timing import LONGEST_STEP_BACK, LONGEST_STEP_ON, Clock

RATE = 48_000
TICK = Fraction(1, RATE)  # pictures and sound share one clock, so that no cut rounds them apart
JITTER = RATE // 100  # timestamps are rounded; only a larger jump is a real gap
LEAD_IN = 2 * RATE  # longer than a packet, and than a decoder takes to settle
FADE = RATE // 100  # against clicks at cuts


class Sound:
    """Stereo samples, counted from the first frame. Reads go forwards only."""

    def __init__(self, container: InputContainer, clocks: Sequence[Clock]) -> None:
        self._clocks, self._last, self._wanted = list(clocks), clocks[0].start, 0
        self._pieces = self._decode(container)
        self._piece: tuple[int, Array] | None = (0, np.empty((2, 0)))

    def _position(self, stated: float) -> int:
        """Where its clock jumps, it takes up that of the pictures which it now belongs to."""
        if not -LONGEST_STEP_BACK <= stated - self._last <= LONGEST_STEP_ON:
            for number, clock in enumerate(self._clocks[1:], 1):
                if clock.start - LONGEST_STEP_ON <= stated <= clock.end:
                    del self._clocks[:number]
                    break
        self._last = stated
        return round((stated + self._clocks[0].shift) * RATE)

    def _decode(self, container: InputContainer) -> Iterator[tuple[int, Array]]:
        stream, damage = container.streams.best("audio"), Damage()
        position, form, resampler = 0, None, av.AudioResampler()
        for packet in damage.packets(container, stream):
            if packet is not None and packet.pts is not None:
                stated = self._position(float(packet.pts * packet.time_base))
                if not packet.size or stated < self._wanted - LEAD_IN:
                    continue
            for frame in damage.decoded(stream, packet):
                fresh = form is None
                if form != (form := (frame.format.name, frame.layout.name, frame.rate)):
                    # For integers, FFmpeg scales a downmix so that it cannot pass full scale.
                    resampler = av.AudioResampler("s32p", "stereo", RATE)
                if frame.time is not None:
                    stated = round((frame.time + self._clocks[0].shift) * RATE)
                    position = stated if fresh or abs(stated - position) > JITTER else position
                frame.pts = None
                for piece in resampler.resample(frame):
                    yield position, piece.to_ndarray() / np.float32(2**31)
                    position += piece.samples

    def read(self, start: int, stop: int) -> Array:
        """Silence stands where the file has no sound."""
        samples, self._wanted = np.zeros((2, stop - start), np.float32), start
        while self._piece is not None and self._piece[0] < stop:
            position, piece = self._piece
            first, last = max(position, start), min(position + piece.shape[1], stop)
            if first < last:
                held = piece[:, first - position : last - position]
                samples[:, first - start : last - start] = held
            if position + piece.shape[1] > stop:
                break
            self._piece = next(self._pieces, None)
        return samples


class Soundtrack:
    """All positions are in ticks."""

    def __init__(self, output: OutputContainer, sound: Sound) -> None:
        self._output, self._sound, self._written = output, sound, 0
        self._stream = output.add_stream("aac", RATE, layout="stereo", bit_rate=160_000)

    def write(self, start: int, stop: int, part: tuple[int, int]) -> None:
        """It fades in and out at the ends of the `part` that it belongs to."""
        for first in range(start, stop, RATE):
            ticks = np.arange(first, min(first + RATE, stop))
            samples = self._sound.read(first, first + len(ticks))
            samples *= np.clip(np.minimum(ticks - part[0], part[1] - ticks) / FADE, 0, 1)
            frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
            frame.rate, frame.time_base, frame.pts = RATE, TICK, self._written
            self._written += len(ticks)
            self.encode(frame)

    def encode(self, frame: av.AudioFrame | None) -> None:
        self._output.mux(self._stream.encode(frame))
