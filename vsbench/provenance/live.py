"""Hashing code that has no file to read, as in a notebook, with all that it refers to."""

import dis
import functools
import sys
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pydantic

from vsbench._util.digest import digest

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, PurePath, type(...), np.number)
_BOOKKEEPING = ("__doc__", "__module__", "__dict__", "__weakref__", "__firstlineno__", "_abc_impl")


def is_live(thing: Any) -> bool:
    """Whether this class or function cannot be imported by its name."""
    return thing.__module__ == "__main__" or "<locals>" in thing.__qualname__


@dataclass
class LiveCode:
    content: str = ""
    modules: set[str] = field(default_factory=set)
    """The imported names that it rests on."""
    words: set[str] = field(default_factory=set)
    _seen: dict[int, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, thing: type) -> "LiveCode":
        found = cls()
        found.content = digest(*found._parts(thing))
        return found

    def _parts(self, value: Any) -> Iterator[object]:
        if isinstance(value, _PLAIN):
            self.words |= {value} if isinstance(value, str) else set()
            yield repr(value)
        elif isinstance(value, np.ndarray) and value.dtype != object:
            yield value
        elif isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            yield value.__name__
        elif isinstance(value, type | FunctionType) and not is_live(value):
            self.modules.add(value.__module__)
            yield f"{value.__module__}.{value.__qualname__}"
        elif id(value) not in self._seen:
            self._seen[id(value)] = value
            members = self._members(value)
            yield f"{type(value).__name__} of {len(members)}"
            for member in members:
                yield from self._parts(member)

    def _members(self, value: Any) -> list[Any]:
        torch = sys.modules.get("torch")
        if isinstance(value, CodeType):
            self.words |= set(value.co_names)
            self.modules |= {
                i.argval for i in dis.get_instructions(value) if i.opname == "IMPORT_NAME"
            }
            return [value.co_code, value.co_names, value.co_consts]
        if isinstance(value, FunctionType):
            names = sorted(_names_in(value.__code__) & value.__globals__.keys())
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            defaults = value.__defaults__, value.__kwdefaults__
            return [value.__code__, *defaults, *cells, *map(value.__globals__.get, names)]
        if isinstance(value, type):
            own = {k: v for k, v in vars(value).items() if k not in _BOOKKEEPING}
            if issubclass(value, pydantic.BaseModel):
                # Without what pydantic adds.
                own = {
                    name: member
                    for name, member in own.items()
                    if isinstance(member, FunctionType | classmethod | property)
                    and not name.startswith("_")
                }
                own |= {name: repr(spec) for name, spec in value.model_fields.items()}
            own.pop("__annotations__", None)
            return [*value.__bases__, own]
        if isinstance(value, dict):
            return [part for pair in value.items() for part in pair]
        if isinstance(value, list | tuple | set | frozenset):
            return list(value) if isinstance(value, list | tuple) else sorted(value, key=repr)
        if isinstance(value, property | functools.cached_property):
            return [getattr(value, "fget", None) or value.func]  # type: ignore[union-attr]
        if hasattr(value, "__wrapped__"):
            return [value.__wrapped__]
        if torch and isinstance(value, torch.Tensor):
            return [value.detach().cpu().double().numpy()]
        owner = getattr(value, "__self__", None)
        if isinstance(value, np.ufunc | BuiltinFunctionType) and isinstance(
            owner, ModuleType | None
        ):
            return [getattr(value, "__module__", None), value.__name__]
        # What cannot be looked into may have changed, so nothing made with it is reused.
        return [uuid.uuid4().hex]


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)
