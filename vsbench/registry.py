"""The plugin manager: finds methods, datasets, metrics and extractors by name."""

import copy
import hashlib
import importlib.util
import inspect
import logging
import pkgutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from vsbench.api import hooks
from vsbench.api.dataset import Dataset
from vsbench.api.digest import digest
from vsbench.api.errors import VsbenchError, explain, unknown
from vsbench.api.extractor import Extractor
from vsbench.api.files import PathLike, listed
from vsbench.api.method import BaseMethod, LazyMethod, Method, SupervisedMethod
from vsbench.api.metric import Metric
from vsbench.data.collections import NAMES
from vsbench.data.hdf5 import Hdf5Dataset

log = logging.getLogger("vsbench")
CORE = "vsbench"
KINDS: dict[str, tuple[type, ...]] = {
    "method": (Method, SupervisedMethod, LazyMethod),
    "dataset": (Dataset,),
    "metric": (Metric,),
    "extractor": (Extractor,),
}


_CALLS = {"score": ["video", "ctx"], "build": ["n_features", "ctx"]}
_SIGNATURES = {
    False: _CALLS | {"fit": ["videos", "ctx"]},
    True: _CALLS | {"fit": ["train", "validation", "ctx"]},
}


@dataclass(frozen=True)
class Entry:
    item: Any
    package: str
    """The distribution, or the file, that registered it."""


class Registry:
    """The installed plugins, then the given files. The first to take a name keeps it."""

    def __init__(self, files: Iterable[PathLike] = ()) -> None:
        self.files = list(dict.fromkeys(Path(file).resolve() for file in listed(files)))
        self.entries: dict[str, dict[str, Entry]] = {kind: {} for kind in KINDS}
        self.plugins: list[tuple[str, str, str]] = []
        """Each plugin's name, package and state."""
        self._manager = pluggy.PluginManager(CORE)
        self._manager.add_hookspecs(hooks)
        self._opened: dict[str, Dataset] = {}

        installed = [
            (p.dist.name if p.dist else p.name, p) for p in metadata.entry_points(group=CORE)
        ]
        for package, point in sorted(installed, key=lambda pair: (pair[0] != CORE, pair[0])):
            self._add(point.name, package, point.load)
        for file in self.files:
            if not file.is_file():
                raise VsbenchError(f"{file}: no such plugin file")
            self._add(file.stem, file.name, partial(_import_file, file))

    def _add(self, name: str, package: str, load: Callable[[], object]) -> None:
        try:
            plugin = load()
            if self._manager.is_registered(plugin):
                return
            offered = _offers(plugin)
            self._manager.register(plugin, f"{len(self.plugins)}:{package}")
        except (Exception, SystemExit) as error:
            problems = [f"failed to load: {explain(error)}"]
        else:
            problems = []
            for kind, item in offered:
                holder = self.entries[kind].setdefault(item.name, Entry(item, package))
                if holder.item is not item:
                    problems.append(
                        f"cannot have the {kind} name {item.name!r}: {holder.package} has it"
                    )
        for problem in problems:
            log.warning("The plugin %s of %s %s", name, package, problem)
        self.plugins.append((name, package, "; ".join(problems) or "loaded"))

    def entry(self, kind: str, name: str) -> Entry:
        if not isinstance(name, str):
            raise VsbenchError(f"give a {kind} by its name, and its file in plugins=[...]")
        if name not in self.entries[kind]:
            raise unknown(kind, name, self.entries[kind])
        return self.entries[kind][name]

    def method(self, name: str) -> type[BaseMethod]:
        entry = self.entry("method", name)
        found = entry.item
        if isinstance(found, LazyMethod):
            try:
                found = pkgutil.resolve_name(found.path)
            except Exception as error:
                raise VsbenchError(
                    f"{name} of {entry.package} failed to load: {explain(error)}"
                ) from error
        method: type[BaseMethod] = found
        if getattr(method, "name", None) != name:
            raise VsbenchError(f"{entry.package} registers {name}, but its class has another name")
        if absent := sorted(method.__abstractmethods__):
            raise VsbenchError(f"{name} of {entry.package} must define {' and '.join(absent)}()")
        method.option_names()
        for function, parameters in _SIGNATURES[issubclass(method, SupervisedMethod)].items():
            try:
                inspect.signature(getattr(method, function)).bind(method, *parameters)
            except TypeError as error:
                expected = ", ".join(["self", *parameters])
                raise VsbenchError(f"{name} must define {function}({expected})") from error
        return method

    def source(self, kind: str, name: str) -> str:
        """A hash of the code behind a method or metric, had without importing it."""
        item = self.entry(kind, name).item
        if isinstance(item, LazyMethod):
            modules = [item.path.partition(":")[0]]
        else:
            lineage = (item if isinstance(item, type) else type(item)).__mro__
            modules = [cls.__module__ for cls in lineage if issubclass(cls, BaseMethod | Metric)]
        packages = {module.partition(".")[0] for module in modules} - {CORE}
        return digest(sorted(map(_package_hash, packages)))

    def method_source(self, name: str) -> str | None:
        return self.source("method", name) if name in self.entries["method"] else None

    def metrics(self, names: Iterable[str]) -> dict[Metric, str]:
        """Each metric with a hash of its code. "all" stands for every registered one."""
        wanted = (
            each
            for name in listed(names)
            for each in (self.entries["metric"] if name == "all" else [name])
        )
        return {self.entry("metric", name).item: self.source("metric", name) for name in wanted}

    def extractor(self, name: str) -> tuple[Extractor, str]:
        """The extractor, and the model after the colon if it is a family."""
        family, colon, model = name.partition(":")
        return self.entry("extractor", family + colon).item, model

    def dataset(self, spec: PathLike) -> Dataset:
        """Open a dataset by its name, or by the path of an HDF5 file."""
        named = isinstance(spec, str) and spec in self.entries["dataset"]
        path = Path(spec)
        key = str(spec if named else path.resolve())
        if key not in self._opened:
            if named:
                dataset = copy.copy(self.entries["dataset"][key].item)
            elif path.is_dir():
                raise VsbenchError(
                    f"{path} is a folder. Make a dataset of it with `vsbench data extract` "
                    "(videos) or `vsbench data import` (feature files)"
                )
            elif path.exists() or path.suffix or len(path.parts) > 1:
                dataset = Hdf5Dataset(path)
            else:
                raise unknown("dataset", str(spec), self.entries["dataset"])
            dataset.open()
            if not dataset.ids or len(set(dataset.ids)) != len(dataset.ids):
                raise VsbenchError(f"{dataset.name} must list each of its videos once in `ids`")
            self._opened[key] = dataset
        return self._opened[key]

    def sibling(self, dataset: Dataset, collection: str) -> Dataset:
        """Another collection in the same feature space, to train on as well."""
        for name, entry in self.entries["dataset"].items():
            same_space = dataset.feature_space and entry.item.feature_space == dataset.feature_space
            if entry.item.collection == collection and same_space:
                return self.dataset(name)
        raise VsbenchError(
            f"cannot also train on {NAMES[collection]}: no dataset has it in the feature space "
            f"of {dataset.name} ({dataset.feature_space or 'not recorded'})"
        )

    def job_finished(self, record: dict[str, Any], folder: Path) -> None:
        for hook in self._manager.hook.vsbench_job_finished.get_hookimpls():
            arguments = {"record": copy.deepcopy(record), "folder": folder}
            try:
                hook.function(*(arguments[name] for name in hook.argnames))
            except Exception as error:
                package = hook.plugin_name.partition(":")[2]
                log.warning("vsbench_job_finished of %s failed: %s", package, explain(error))


def open_dataset(dataset: PathLike, plugins: Iterable[PathLike] = ()) -> Dataset:
    """A dataset by its name, or by the path of an HDF5 file."""
    return Registry(plugins).dataset(dataset)


def _offers(plugin: object) -> list[tuple[str, Any]]:
    """What one plugin registers, asked apart from the others so that its faults stay its own."""
    manager = pluggy.PluginManager(CORE)
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    manager.check_pending()
    if not manager.get_hookcallers(plugin):
        raise VsbenchError("it has no function marked with @vsbench.hookimpl")
    offered = []
    for kind, bases in KINDS.items():
        for items in getattr(manager.hook, f"vsbench_{kind}s")():
            for given in items:
                item = given() if kind != "method" and isinstance(given, type) else given
                is_class = isinstance(item, type) and issubclass(item, bases)
                if not (is_class or isinstance(item, LazyMethod if kind == "method" else bases)):
                    raise VsbenchError(
                        f"vsbench_{kind}s must return subclasses of vsbench.{bases[0].__name__}"
                    )
                if not isinstance(getattr(item, "name", None), str):
                    raise VsbenchError(
                        f"the {kind} {getattr(given, '__name__', given)} needs a `name`"
                    )
                offered.append((kind, item))
    return offered


def _import_file(file: Path) -> ModuleType:
    """Named by its content and compiled afresh, so that an edit always takes effect."""
    code = file.read_bytes()
    module = ModuleType(f"_vsbench_file_{hashlib.sha256(code).hexdigest()[:16]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    exec(compile(code, file, "exec"), vars(module))
    return module


def _package_hash(package: str) -> str:
    return package if package.startswith("_vsbench_file_") else _installed_hash(package)


def _installed_hash(package: str) -> str:
    spec = importlib.util.find_spec(package)
    if spec is None:
        return ""
    folders = map(Path, spec.submodule_search_locations or ())
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    return digest(
        [
            hashlib.sha256(file.read_bytes()).hexdigest()
            for file in files or [Path(str(spec.origin))]
        ]
    )
