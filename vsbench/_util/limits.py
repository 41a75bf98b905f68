"""Sizes above which input is refused."""

from vsbench._util.errors import VsbenchError

LIMITS = {
    "videos": 300_000,
    "frames": 3_000_000,
    "steps": 200_000,
    "shots": 20_000,
    "annotators": 1_000,
    "feature dimensions": 32_768,
    "values in one array": 500_000_000,
}


def check_limit(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise VsbenchError(f"{count:,} {what} is above the limit of {LIMITS[what]:,}")
