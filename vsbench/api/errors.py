"""The one exception that reaches users as a message instead of a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class VsbenchError(Exception):
    """Input or a setting that vsbench cannot work with. The message names the cause."""


def some(names: Iterable[str], most: int = 8) -> str:
    """A list of names, cut to a length that fits in a message."""
    listed = list(names)
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def unknown(kind: str, name: str, known: Iterable[str]) -> VsbenchError:
    names = list(known)
    if near := get_close_matches(name.lower(), names):
        return VsbenchError(f"unknown {kind} {name!r}. Did you mean {' or '.join(near)}?")
    return VsbenchError(f"unknown {kind} {name!r}. Choose from: {some(names, 30) or '(none)'}")


@contextmanager
def about(subject: object, *also: type[Exception]) -> Iterator[None]:
    """Put `subject` in front of any VsbenchError, and turn the `also` errors into one."""
    try:
        yield
    except (VsbenchError, *also) as error:
        raise VsbenchError(f"{subject}: {error}") from error
