"""Scoring stored runs: what `vsbench compare` does."""

from collections.abc import Iterable

from vsbench._util.errors import VsbenchError
from vsbench._util.files import PathLike, listed
from vsbench.api.protocol import Protocol
from vsbench.data.survey import Survey
from vsbench.registry import Registry
from vsbench.results.aggregation import score_runs
from vsbench.results.comparisons import compare_with, groups, tell_namesakes_apart
from vsbench.results.evaluator import Evaluator
from vsbench.results.result import DEFAULT_METRICS, Result
from vsbench.store.folders import Store
from vsbench.store.query import Query, Run, scorable


def compare(
    runs: PathLike = "runs",
    *,
    methods: str | Iterable[str] = (),
    datasets: PathLike | Iterable[PathLike] = (),
    splits: PathLike | None = None,
    baseline: str | None = None,
    protocol: Protocol | None = None,
    metrics: Iterable[str] = DEFAULT_METRICS,
    best_epoch: bool = False,
    plugins: Iterable[PathLike] = (),
) -> list[Result]:
    """Score the stored runs that pass the filters, best first within each ranking.

    Args:
        runs: The runs folder.
        methods: Only the runs of these.
        datasets: Only the runs on these, by name or file.
        splits: Only the runs on these splits.
        baseline: A method or label. Every other result gets its paired differences from it.
        protocol: How scores become a summary and a number.
        metrics: Their names, or "all".
        best_epoch: Add what picking each job's epoch on its test videos would gain.
        plugins: Python files to load beside the installed plugins.
    """
    registry, store = Registry(plugins), Store(runs)
    measures, names = registry.metrics(metrics), listed(methods)
    if names and baseline:
        names.append(baseline.partition(" ")[0])
    by_dataset: dict[Survey, list[Run]] = {}
    for run in scorable(Query(registry, store).runs(names, datasets, splits)):
        assert run.survey
        by_dataset.setdefault(run.survey, []).append(run)
    distinct: dict[tuple[str, ...], Result] = {}
    for survey in sorted(by_dataset, key=lambda survey: survey.dataset.name):
        evaluator = Evaluator(survey, protocol, measures, store.cache)
        scored = score_runs(evaluator, by_dataset[survey], best_epoch)
        for result in sorted(scored, key=lambda result: -len(result.jobs)):
            # Runs on two copies of a file share their jobs.
            distinct.setdefault((result.ranking, result.jobs[0]), result)
    results = list(distinct.values())
    tell_namesakes_apart(results)
    if best_epoch and all({*result.best_epoch_gain.values()} == {None} for result in results):
        raise VsbenchError(
            "--best-epoch needs a method that trains in epochs, with all its finished jobs run "
            "with --track-epochs"
        )
    if baseline:
        compare_with(results, baseline)
    return [result for group in groups(results) for result in group]
