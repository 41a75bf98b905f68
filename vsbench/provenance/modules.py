"""Finding modules' files without importing them, and importing the files beside a plugin."""

import ast
import contextlib
import hashlib
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from vsbench.provenance.syntax import bound_names

CORE = "vsbench"
_OURS = (CORE, "__main__", "__mp_main__")


@cache
def _library_folders() -> tuple[str, ...]:
    folders = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return tuple({str(form) for folder in folders for form in (folder, Path(folder).resolve())})


def is_installed(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _library_folders())


def _top_level(name: str) -> ModuleSpec | None:
    try:
        return importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None


def modules_along(dotted: str) -> Iterator[tuple[str, ModuleSpec]]:
    """The modules that using this name imports: for "a.b.c", a, a.b, and a.b.c if it is one."""
    name, *rest = dotted.split(".")
    spec = _top_level(name) if name else None
    while spec:
        yield name, spec
        if not rest or not spec.submodule_search_locations:
            return
        step, lazy = rest.pop(0), _lazy_names(name, spec.origin)
        if step == "*" or (step in lazy and lazy[step] != f"{name}.{step}"):
            for target in lazy.values() if step == "*" else [lazy[step]]:
                yield from modules_along(target)
            return
        # By its last name alone, or a namespace package would look for its imported parent.
        name, spec = f"{name}.{step}", _within(step, list(spec.submodule_search_locations))


def _within(name: str, folders: list[str]) -> ModuleSpec | None:
    spec = PathFinder.find_spec(name, folders)
    if spec and not spec.origin:
        spec.submodule_search_locations = [str(Path(folder, name)) for folder in folders]
    return spec


@cache
def _lazy_names(package: str, origin: str | None) -> dict[str, str]:
    """vsbench's public names, which its stubs list, and where each is defined."""
    stub = Path(f"{origin}i")
    if package.partition(".")[0] != CORE or not stub.exists():
        return {}
    return {name: package + target for name, target in bound_names(ast.parse(stub.read_bytes()))}


def module_spec(name: str) -> ModuleSpec | None:
    return dict(modules_along(name)).get(name)


def own_files(names: set[str]) -> set[Path]:
    """The files of those of these imported modules that are neither vsbench's nor installed."""
    modules = (sys.modules.get(name) for name in names if name.partition(".")[0] not in _OURS)
    files = (getattr(module, "__dict__", {}).get("__file__") for module in modules)
    paths = {Path(file).resolve() for file in files if isinstance(file, str)}
    return {path for path in paths if path.is_file() and not is_installed(path)}


def drop_outdated_bytecode(source: Path) -> None:
    """Python misses an edit that keeps a file's size, within the second of the last one."""
    with contextlib.suppress(OSError):
        bytecode = Path(importlib.util.cache_from_source(str(source)))
        if source.stat().st_ctime_ns >= bytecode.stat().st_mtime_ns:
            bytecode.unlink()


_plugin_folders: set[Path] = set()


def import_beside(file: Path) -> None:
    """Let `file` import its neighbours, as they are now, ahead of installed packages."""
    folder = file.parent
    if is_installed(folder):
        return
    _plugin_folders.add(folder)
    prefixes = tuple(f"{known}/" for known in _plugin_folders)
    for name, module in list(sys.modules.items()):
        origin = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(origin, str) and origin.startswith(prefixes) and _is_neighbour(name, origin):
            del sys.modules[name]
            drop_outdated_bytecode(Path(origin))
    sys.path[:] = [entry for entry in sys.path if entry != str(folder)]
    standard = sysconfig.get_path("stdlib")
    sys.path.insert(sys.path.index(standard) + 1 if standard in sys.path else 0, str(folder))
    importlib.invalidate_caches()


def _is_neighbour(name: str, origin: str) -> bool:
    """Not so the packages of a virtual environment that lies in a plugin's folder."""
    top = name.partition(".")[0]
    starts = tuple(f"{folder / top}{end}" for folder in _plugin_folders for end in (".py", "/"))
    return top != CORE and origin.endswith(".py") and origin.startswith(starts)


def import_file(file: Path) -> ModuleType:
    """Named by its content and compiled afresh, so that an edit always takes effect."""
    import_beside(file)
    code = file.read_bytes()
    module = ModuleType(f"_vsbench_file_{hashlib.sha256(code).hexdigest()[:16]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    exec(compile(code, file, "exec"), vars(module))
    return module
