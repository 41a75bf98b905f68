"""Scoring stored runs, and scores that other programs wrote."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from vsbench.api.digest import digest
from vsbench.api.errors import VsbenchError, counted, some, unknown
from vsbench.api.files import PathLike, listed
from vsbench.api.protocol import Protocol
from vsbench.data.inventory import take_inventory
from vsbench.data.score_files import read_scores
from vsbench.registry import Registry
from vsbench.results.records import Experiment
from vsbench.results.result import DEFAULT_METRICS, Result, summarise
from vsbench.results.runs import Run, compare_with, groups, is_stale, load_run, score_runs
from vsbench.results.scoring import Scorer
from vsbench.results.store import Store

log = logging.getLogger("vsbench")
SHIFTS_PER_FRAME_SCORES = 30  # a shift of scores that differ at every frame costs 15 times as much


def evaluate(
    scores: PathLike | Mapping[str, Any] | Iterable[PathLike],
    dataset: PathLike,
    *,
    name: str | None = None,
    protocol: Protocol | None = None,
    metrics: Iterable[str] = DEFAULT_METRICS,
    plugins: Iterable[PathLike] = (),
) -> Result:
    """Score a mapping from videos to scores, or files of them: one method's folds."""
    registry = Registry(plugins)
    measures, opened = registry.metrics(metrics), registry.dataset(dataset)
    sources: list[Any] = [scores] if isinstance(scores, Mapping) else listed(scores)
    jobs = [read_scores(source, opened) for source in sources]
    scorer = Scorer(opened, take_inventory(opened, features=False), protocol, measures)
    if any(len(values) > scorer.inventory.steps[id] for job in jobs for id, values in job.items()):
        scorer.shifts = min(scorer.shifts, SHIFTS_PER_FRAME_SCORES)
    if not any(map(scorer.labelled, jobs)):
        raise VsbenchError(f"metrics need labels, and {opened.name} has none for these videos")
    default = (
        Path(sources[0]).stem if len(sources) == 1 and not isinstance(scores, Mapping) else "scores"
    )
    ranking = digest(scorer.key, sorted({id for job in jobs for id in job}))
    repeated = sum(count > 1 for count in Counter(id for job in jobs for id in job).values())
    notices = (
        [f"Averaged over the files that share them: {counted(repeated, 'video')}."]
        if repeated
        else []
    )
    facts = {"method": name or default, "ranking": ranking, "notices": notices}
    return summarise(scorer, jobs, scorer.measure(jobs), **facts)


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
    """Score the stored runs that pass the filters, best first within each ranking."""
    registry, store = Registry(plugins), Store(runs)
    measures, names = registry.metrics(metrics), listed(methods)
    if names and baseline:
        names.append(baseline.partition(" ")[0])
    results, problems = [], []
    for spec, found in select_runs(registry, store, names, listed(datasets), splits).items():
        try:
            dataset = registry.dataset(spec)
            inventory = take_inventory(dataset, features=False)
        except VsbenchError as error:
            moved = (
                ". If it has moved, give its path with --dataset" if isinstance(spec, Path) else ""
            )
            problems.append(
                f"the runs on {found[0].experiment.dataset.name} cannot be scored: {error}{moved}"
            )
            continue
        current = [run for run in found if run.experiment.dataset.timelines == inventory.timelines]
        if changed := len(found) - len(current):
            problems.append(
                f"{changed} run(s) cannot be scored: the videos or shots of {spec} have changed"
            )
        results += score_runs(
            Scorer(dataset, inventory, protocol, measures, store.cache), current, best_epoch
        )
    if not results:
        raise VsbenchError(problems[0])
    for problem in problems:
        log.warning("Left out: %s.", problem)
    if best_epoch and all(None in result.best_epoch_gain.values() for result in results):
        raise VsbenchError(
            "--best-epoch needs a method that trains in epochs, with all its finished jobs run "
            "with --track-epochs"
        )
    if baseline:
        compare_with(results, baseline)
    return [result for group in groups(results) for result in group]


def select_runs(
    registry: Registry,
    store: Store,
    methods: list[str],
    datasets: list[PathLike],
    splits: PathLike | None,
) -> dict[PathLike, list[Run]]:
    """The runs with a finished job that pass the filters, by the dataset to score them on."""
    experiments = store.experiments()
    if not experiments:
        raise VsbenchError(
            f"{store.folder} has no runs. Make some with `vsbench run`, or give --runs"
        )
    for method in methods:
        if method not in (known := dict.fromkeys(experiment.method for experiment in experiments)):
            raise unknown("stored method", method, known)
    if splits is not None:
        splits = Path(splits).name
        if splits not in (known := dict.fromkeys(e.splits.name for e in experiments)):
            raise unknown("stored splits", splits, known)

    selected = defaultdict(list)
    for experiment, spec in _on_datasets(registry, store, experiments, datasets):
        if (not methods or experiment.method in methods) and splits in (
            None,
            experiment.splits.name,
        ):
            run = load_run(store, experiment, stale=is_stale(experiment, registry.method_source))
            if run.jobs:
                selected[spec].append(run)
            else:
                log.warning(
                    "%s on %s has no finished job.", experiment.method, experiment.dataset.name
                )
    if not selected:
        raise VsbenchError(f"{store.folder} has no finished job to show")
    return dict(sorted(selected.items(), key=lambda item: str(item[0])))


def _on_datasets(
    registry: Registry, store: Store, experiments: list[Experiment], datasets: list[PathLike]
) -> list[tuple[Experiment, PathLike]]:
    """A file matches by its content, wherever it was when the runs were made."""
    if not datasets:
        return [(experiment, store.dataset_spec(experiment)) for experiment in experiments]
    matched: dict[str, tuple[Experiment, PathLike]] = {}
    for spec in datasets:
        found = [(e, store.dataset_spec(e)) for e in experiments if e.dataset.name == spec]
        if not found and Path(spec).is_file():
            features = take_inventory(registry.dataset(Path(spec))).features
            found = [(e, Path(spec)) for e in experiments if e.dataset.features == features]
        if not found:
            names = some(dict.fromkeys(experiment.dataset.name for experiment in experiments))
            raise VsbenchError(f"no run is on {spec}. There are runs on {names}")
        matched |= {experiment.id: (experiment, place) for experiment, place in found}
    return list(matched.values())
