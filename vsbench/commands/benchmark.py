"""Train, predict and score: what `vsbench run` does."""

from collections.abc import Iterable, Mapping
from typing import Any

from vsbench._util.errors import VsbenchError
from vsbench._util.files import PathLike, listed
from vsbench.api.protocol import Protocol
from vsbench.api.video import FEATURES
from vsbench.jobs.dispatch import dispatch, mark_for_redoing, settings_for, with_all_cores_if_alone
from vsbench.jobs.execution import Execution
from vsbench.jobs.plan import MOST_SEEDS, Planner, configure
from vsbench.registry import Registry
from vsbench.results.aggregation import score_runs
from vsbench.results.comparisons import correct_over_tables, tell_namesakes_apart
from vsbench.results.evaluator import Evaluator
from vsbench.results.result import Result
from vsbench.store.folders import Store
from vsbench.store.query import load_run


class JobsFailed(VsbenchError):
    """Some jobs failed. `results` holds what the others gave, marked partial."""

    def __init__(self, message: str, results: list[Result]) -> None:
        super().__init__(message)
        self.results = results


def benchmark(
    methods: str | Iterable[str],
    datasets: PathLike | Iterable[PathLike],
    *,
    options: Mapping[str, Any] | None = None,
    features: str = FEATURES,
    splits: PathLike = "default",
    folds: int | Iterable[int] = (),
    seeds: int = 1,
    runs: PathLike = "runs",
    force: bool = False,
    protocol: Protocol | None = None,
    metrics: Iterable[str] = (),
    track_epochs: bool = False,
    plugins: Iterable[PathLike] = (),
    **execution: Any,
) -> list[Result]:
    """Run each method on each dataset, reusing finished jobs, and score what was asked for.

    Args:
        methods: Their names.
        datasets: Names, or paths of HDF5 files.
        options: Each goes to every method that has it; "METHOD.KEY" goes to one.
        features: The stream that methods get as `video.features`.
        splits: A name or a split file. By default the dataset's own, or else cv5.
        folds: Only these, counted from 0.
        seeds: How often each fold is repeated.
        runs: The runs folder.
        force: Redo finished jobs. Each stands until its new result is whole.
        protocol: How scores become a summary and a number.
        metrics: Their names, or "all". By default the dataset's own.
        track_epochs: Store each epoch's test predictions, as a diagnostic.
        plugins: Python files to load beside the installed plugins.
        **execution: `device`, `precision`, `jobs`, `executor`, `scheduler` and `slurm`, which are
            the options of `vsbench run` with those names.

    Raises:
        JobsFailed: After the other jobs have finished.
    """
    if not 1 <= seeds <= MOST_SEEDS:
        raise VsbenchError(f"--seeds is a count from 1 to {MOST_SEEDS}, not {seeds}")
    registry, store, where = Registry(plugins), Store(runs), Execution(**execution)
    metrics = listed(metrics)
    numbers = sorted({folds} if isinstance(folds, int) else set(folds))
    configured = configure(registry, listed(methods), options or {})
    settings, plans = settings_for(where, track_epochs), {}
    for spec in dict.fromkeys(listed(datasets)):
        planner = Planner(registry, store, spec, splits, features)
        registry.metrics(metrics, planner.dataset)  # refuses a wrong name before any training
        plans[planner] = [planner.plan(method, seeds, settings) for method in configured]
    jobs = [job for each in plans.values() for plan in each for job in plan.of_folds(numbers)]
    if not jobs:
        raise VsbenchError("give at least one method and one dataset")

    for planner, each in plans.items():
        for plan in each:
            planner.declare(plan)
    if force:
        mark_for_redoing(jobs)
    jobs = [job.in_stored_arithmetic() for job in with_all_cores_if_alone(jobs, where)]
    done: set[str] = set()
    failure = dispatch(jobs, where, registry, lambda job: done.add(job.id))

    results = []
    for planner, each in plans.items():
        finished = [load_run(store, plan.experiment, numbers) for plan in each]
        for run in finished:  # where a job failed, an earlier result may still stand
            run.jobs = [job for job in run.jobs if job.folder.id in done]
        measures = registry.metrics(metrics, planner.dataset)
        evaluator = Evaluator(planner.survey, protocol, measures, store.cache)
        results += score_runs(evaluator, [run for run in finished if run.jobs], track_epochs)
    tell_namesakes_apart(results)
    correct_over_tables(results)
    if failure:
        raise JobsFailed(failure, results)
    return results
