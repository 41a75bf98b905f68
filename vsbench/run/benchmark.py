"""Train, predict and score: what `vsbench run` does."""

from collections.abc import Iterable, Mapping
from typing import Any

from vsbench.api.errors import VsbenchError
from vsbench.api.files import PathLike, listed
from vsbench.api.protocol import Protocol
from vsbench.registry import Registry
from vsbench.results.result import DEFAULT_METRICS, Result
from vsbench.results.runs import load_run, score_runs
from vsbench.results.scoring import Scorer
from vsbench.results.store import Store
from vsbench.run.execute import Execution, execute
from vsbench.run.plan import Benchmark, configure

MOST_SEEDS = 1000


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
    splits: PathLike = "cv5",
    folds: int | Iterable[int] = (),
    seeds: int = 1,
    runs: PathLike = "runs",
    protocol: Protocol | None = None,
    metrics: Iterable[str] = DEFAULT_METRICS,
    track_epochs: bool = False,
    plugins: Iterable[PathLike] = (),
    **execution: Any,
) -> list[Result]:
    """Run each method on each dataset, reusing finished jobs, and score what was asked for.

    Further keywords are those of `Execution`: device, precision, jobs, executor, scheduler, slurm.
    """
    if not 1 <= seeds <= MOST_SEEDS:
        raise VsbenchError(f"--seeds is a count from 1 to {MOST_SEEDS}, not {seeds}")
    registry, store, where = Registry(plugins), Store(runs), Execution(**execution)
    measures, numbers = (
        registry.metrics(metrics),
        sorted({folds} if isinstance(folds, int) else set(folds)),
    )
    configured = configure(registry, listed(methods), options or {})
    benches = [Benchmark(registry, store, spec, splits) for spec in dict.fromkeys(listed(datasets))]
    plan = {bench: [bench.experiment(method, seeds) for method in configured] for bench in benches}
    jobs = [
        job
        for bench, experiments in plan.items()
        for experiment in experiments
        for job in bench.jobs(experiment, experiment.grid(numbers), where.settings(track_epochs))
    ]

    for experiments in plan.values():
        for experiment in experiments:
            store.declare(experiment)
    failure = execute(jobs, where, store, registry)

    results = []
    for bench, experiments in plan.items():
        scorer = Scorer(bench.dataset, bench.inventory, protocol, measures, store.cache)
        finished = [load_run(store, experiment, numbers) for experiment in experiments]
        results += score_runs(scorer, [run for run in finished if run.jobs], track_epochs)
    if failure:
        raise JobsFailed(failure, results)
    return results
