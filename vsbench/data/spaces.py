"""Feature spaces: how a stream's rows were made."""

import re

import pydantic

STEPS_PER_SECOND = 2


class FeatureSpace(pydantic.BaseModel, frozen=True):
    text: str
    """As files record it. Two spaces are the same if this is."""
    extractor: str | None = None
    """Set if an extractor can make these features from a video file."""
    model: str | None = None
    stride: int | None = None
    """In frames. An extractor without one samples by time."""

    @classmethod
    def of_extractor(
        cls, extractor: str, model: str, size: tuple[int, int], stride: int | None
    ) -> "FeatureSpace":
        sampling = f"every {stride} frames" if stride else f"{STEPS_PER_SECOND} frames a second"
        text = f"{extractor} ({model}), resized to {size[1]}x{size[0]}, {sampling}"
        return cls(text=text, extractor=extractor, model=model, stride=stride)

    @classmethod
    def parse(cls, text: str | None) -> "FeatureSpace | None":
        pattern = r"(\S+) \((.*)\), resized to \S+, (?:every (\d+) frames|.* a second)"
        if found := re.fullmatch(pattern, text or ""):
            stride = int(found[3]) if found[3] else None
            return cls(text=found[0], extractor=found[1], model=found[2], stride=stride)
        return cls(text=text) if text else None
