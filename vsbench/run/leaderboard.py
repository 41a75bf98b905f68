"""Filling leaderboards: by running their missing jobs, or by taking in finished results."""

import logging
import shutil
from collections.abc import Iterable, Mapping
from typing import Any

from vsbench.api.arrays import Array
from vsbench.api.errors import VsbenchError, about, some, unknown
from vsbench.api.files import PathLike, listed
from vsbench.data.score_files import read_scores
from vsbench.registry import Registry
from vsbench.results.records import Experiment, MethodInfo, Record
from vsbench.results.runs import is_stale, load_run
from vsbench.results.store import JobFolder, Store, predictions_digest, validated
from vsbench.results.suites import Suite, read_suite
from vsbench.run.execute import Execution, execute
from vsbench.run.job import Job
from vsbench.run.plan import Benchmark, configure

log = logging.getLogger("vsbench")


class _Board:
    def __init__(self, suite: Suite, registry: Registry, runs: Store) -> None:
        self.suite, self.store = suite, suite.store
        self.bench = Benchmark(
            registry, runs, suite.locate(suite.dataset), suite.locate(suite.splits)
        )
        if self.bench.dataset.synthetic:
            raise VsbenchError(f"{suite.dataset} is synthetic, and so cannot have a leaderboard")
        if self.bench.inventory.without_summaries:
            raise VsbenchError(f"a leaderboard needs labels for every video of {suite.dataset}")

    def enter(self, experiment: Experiment, replace: bool) -> None:
        """An entry stands whatever becomes of its source code, until its version changes."""
        rivals = [e for e in self.store.experiments() if e.label == experiment.label]
        for rival in rivals:
            if rival.id != experiment.id or rival.origin == "submitted":
                if not replace:
                    raise VsbenchError(
                        f"{self.suite.name} already has {rival.label}: add --replace"
                    )
                for fold, seed in rival.grid():
                    shutil.rmtree(self.store.job(rival.job_id(fold, seed)).path, ignore_errors=True)
                self.store.experiment_file(rival).unlink()
        location = self.bench.path and self.store.relative(self.bench.path)
        self.store.declare(experiment.but(source=None, location=location, splits=self.bench.splits))

    def records(self, experiment: Experiment) -> dict[tuple[int, int], Record]:
        found = {
            cell: self.store.job(experiment.job_id(*cell)).record() for cell in experiment.grid()
        }
        return {cell: record for cell, record in found.items() if record}

    def take(self, folder: JobFolder) -> None:
        """Only the record and the predictions."""
        if record := folder.record():
            kept = record.model_copy(update={"tracked_epochs": False})
            self.store.job(record.job).complete(kept, folder.predictions(record))


def run_leaderboard(
    suites: str | Iterable[str],
    folder: PathLike = "leaderboards",
    *,
    methods: str | Iterable[str] = (),
    runs: PathLike = "runs",
    plugins: Iterable[PathLike] = (),
    **execution: Any,
) -> None:
    """Do the jobs that the suites lack, first seeds first. Each enters its suite as it finishes."""
    registry, store, where = Registry(plugins), Store(runs), Execution(**execution)
    chosen, only = (
        [read_suite(folder, name) for name in dict.fromkeys(listed(suites))],
        listed(methods),
    )
    for name in only:
        if name not in (known := [entry.name for suite in chosen for entry in suite.methods]):
            raise unknown("method of these suites", name, dict.fromkeys(known))
    planned = []
    for suite in chosen:
        entries = [entry for entry in suite.methods if not only or entry.name in only]
        with about(suite.file):
            configured = [(configure(registry, [e.name], e.options)[0], e.seeds) for e in entries]
        board = _Board(suite, registry, store)
        planned += [(board, board.bench.experiment(method, seeds)) for method, seeds in configured]

    jobs, boards = [], []
    for board, experiment in planned:
        submitted = any(
            e.label == experiment.label and e.origin == "submitted"
            for e in board.store.experiments()
        )
        board.enter(experiment, replace=not submitted)
        held = board.records(experiment)
        if any(record.source != experiment.source for record in held.values()):
            log.info(
                "%s stands in %s, though its code has changed. Raise its version if its "
                "predictions would.",
                experiment.label,
                board.suite.name,
            )
        grid = [cell for cell in experiment.grid() if cell not in held]
        if grid:
            store.declare(experiment)
        for job in board.bench.jobs(experiment, grid, where.settings()):
            jobs.append(job)
            boards.append((job.folder, board))

    def take(done: Job) -> None:
        for path, board in boards:
            if path == done.folder:
                board.take(JobFolder(path))

    if failure := execute(sorted(jobs, key=lambda job: job.seed), where, store, registry, take):
        raise VsbenchError(failure)


def add_run(
    suite: str,
    method: str,
    folder: PathLike = "leaderboards",
    *,
    runs: PathLike = "runs",
    replace: bool = False,
    plugins: Iterable[PathLike] = (),
) -> None:
    """Enter a complete stored run. `method` is its name, or its label such as "mine lr=0.1"."""
    registry, store = Registry(plugins), Store(runs)
    board = _Board(read_suite(folder, suite), registry, store)
    fitting = [
        experiment
        for experiment in store.experiments()
        if experiment.splits.digest == board.bench.splits.digest
        and experiment.dataset.content == board.bench.data_info(experiment.supervised).content
    ]
    found = [e for e in fitting if e.label == method] or [e for e in fitting if e.method == method]
    if not found:
        raise VsbenchError(
            f"{store.folder} has no run of {method} on {board.suite.dataset} with splits "
            f"{board.suite.splits}"
        )
    current = [
        experiment for experiment in found if not is_stale(experiment, registry.method_source)
    ]
    if not current:
        raise VsbenchError(f"the code of {method} has changed since its run: run it again")
    if len(current) > 1:
        choices = some(f"{e.label!r} (version {e.version})" for e in current)
        raise VsbenchError(f"{method} could be any of {choices}")
    run = load_run(store, current[0])
    if len(run.jobs) < len(run.experiment.grid()):
        raise VsbenchError(
            f"the run of {method} is partial: {len(run.jobs)} of {len(run.experiment.grid())} jobs"
        )
    ours = {job.record.job: job.record.predictions for job in run.jobs}
    held = board.records(run.experiment).values()
    if not replace and any(ours[record.job] != record.predictions for record in held):
        raise VsbenchError(f"{suite} already has {method}, with other predictions: add --replace")
    board.enter(run.experiment, replace)
    for job in run.jobs:
        board.take(job.folder)
    log.info("Entered %s in %s.", method, suite)


def add_predictions(
    suite: str,
    scores: PathLike | Iterable[PathLike],
    folder: PathLike = "leaderboards",
    *,
    name: str,
    supervised: bool,
    checkpoint: str,
    device: str,
    replace: bool = False,
    plugins: Iterable[PathLike] = (),
) -> None:
    """Enter another program's scores: one file with every test video, or one per fold."""
    definition = read_suite(folder, suite)
    registry = Registry(plugins)
    if name in registry.entries["method"]:
        raise VsbenchError(f"{name} is an installed method: submit under another name")
    board = _Board(definition, registry, definition.store)
    declared = {"method": name, "supervised": supervised, "checkpoint": checkpoint}
    info = dict(
        validated(MethodInfo, declared | {"version": "1", "options": {}, "origin": "submitted"})
    )
    data, splits = board.bench.data_info(supervised), board.bench.splits
    files = [read_scores(path, board.bench.dataset) for path in listed(scores)]
    by_fold = _by_fold(files, [fold.test for fold in splits.folds])

    experiment = Experiment(**info, dataset=data, splits=splits, seeds=1)
    board.enter(experiment, replace)
    for fold, predictions in enumerate(by_fold):
        id, content = experiment.job_id(fold, 0), predictions_digest(predictions)
        record = Record(
            **info, job=id, dataset=data, fold=fold, seed=0, predictions=content, device=device
        )
        board.store.job(id).complete(record, predictions)
    log.info("Entered %s in %s.", name, suite)


def _by_fold(files: list[dict[str, Array]], tests: list[list[str]]) -> list[Mapping[str, Array]]:
    if len(files) > 1:
        # Files of other splits could cover every video too, so each must be a fold of these.
        matched = [next((file for file in files if list(file) == test), None) for test in tests]
        if None in matched or len(files) != len(tests):
            fold = matched.index(None) if None in matched else 0
            raise VsbenchError(
                f"give one file, or one for each of the {len(tests)} folds with exactly its test "
                "videos "
                f"(fold {fold}: {some(tests[fold])})"
            )
        return [file for file in matched if file]
    if absent := [id for test in tests for id in test if id not in files[0]]:
        raise VsbenchError(
            f"an entry needs every test video, and there are no scores for {some(absent)}"
        )
    return [{id: files[0][id] for id in test} for test in tests]
