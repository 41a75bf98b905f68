"""Scoring what another program wrote: what `vsbench evaluate` does."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from vsbench._util.digest import digest
from vsbench._util.errors import VsbenchError, counted
from vsbench._util.files import PathLike, listed
from vsbench.api.protocol import Protocol
from vsbench.data.formats.score_files import read_scores
from vsbench.data.survey import Survey
from vsbench.registry import Registry
from vsbench.results.aggregation import aggregate
from vsbench.results.evaluator import Evaluator
from vsbench.results.result import DEFAULT_METRICS, Result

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
    """Score another program's output.

    Args:
        scores: A mapping from videos to their scores, or files of them: one method's folds.
        dataset: A name, or the path of an HDF5 file.
        name: The row's. By default the file's.
        protocol: How scores become a summary and a number.
        metrics: Their names, or "all".
        plugins: Python files to load beside the installed plugins.
    """
    registry = Registry(plugins)
    measures, opened = registry.metrics(metrics), registry.dataset(dataset)
    sources: list[Any] = [scores] if isinstance(scores, Mapping) else listed(scores)
    with opened.held():
        jobs = [read_scores(source, opened) for source in sources]
    evaluator = Evaluator(Survey(opened), protocol, measures)
    steps = evaluator.inventory.steps
    if any(len(values) > steps[id] for job in jobs for id, values in job.items()):
        evaluator.shifts = min(evaluator.shifts, SHIFTS_PER_FRAME_SCORES)
    if not any(map(evaluator.labelled, jobs)):
        raise VsbenchError(f"metrics need labels, and {opened.name} has none for these videos")
    if name is None and len(sources) == 1 and not isinstance(scores, Mapping):
        name = Path(sources[0]).stem
    times, notices = Counter(id for job in jobs for id in job), []
    if repeated := sum(count > 1 for count in times.values()):
        notices.append(f"Averaged over the files that share them: {counted(repeated, 'video')}.")
    ranking = digest(evaluator.key, sorted(times))
    facts = {"method": name or "scores", "ranking": ranking, "notices": notices}
    return aggregate(evaluator, jobs, evaluator.measure(jobs), **facts)
