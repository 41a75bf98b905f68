"""From a video to a summary video: what `vsbench summarize` does."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

from vsbench.api.arrays import Array
from vsbench.api.errors import VsbenchError, about, explain, require, some
from vsbench.api.figures import figure_path
from vsbench.api.files import PathLike, write_text
from vsbench.api.method import BaseMethod
from vsbench.registry import Registry
from vsbench.results.records import Record
from vsbench.results.runs import is_stale
from vsbench.results.store import JobFolder, Store
from vsbench.run.extract import DEFAULT_EXTRACTOR, load_recipe
from vsbench.training import fitting
from vsbench.training.device import resolve_device
from vsbench.training.loop import TrainingContext


@dataclass(frozen=True)
class Summary:
    method: str
    ranges: list[tuple[float, float]]
    """Start and end in seconds from the video's first frame."""
    video_seconds: float
    scores: Array
    score_times: Array

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in self.ranges)


def summarize(
    video: PathLike,
    output: PathLike,
    *,
    method: str | None = None,
    options: Mapping[str, Any] | None = None,
    run: PathLike | None = None,
    budget: float | str = 0.15,
    ranges: PathLike | None = None,
    storyboard: PathLike | None = None,
    plot: PathLike | None = None,
    replace: bool = False,
    extractor: str | None = None,
    stride: int | None = None,
    weights: PathLike | None = None,
    device: str = "auto",
    plugins: Iterable[PathLike] = (),
) -> Summary:
    """Write an mp4 of between half the budget and the budget: a share, or seconds as "30s".

    A method that trains takes its weights from `run`: a job's folder, or a runs folder.
    """
    require("av", "video")
    from vsbench.video import containers, pictures
    from vsbench.video.export import export, is_another_video
    from vsbench.video.features import extract_video, parse_space
    from vsbench.video.ranges import choose_ranges, parse_budget

    source, target, (amount, in_seconds) = Path(video), Path(output), parse_budget(budget)
    with about(source, OSError), containers.open_media(source) as container:
        containers.video_stream(container)
    _check_outputs(source, target, ranges, [path for path in (storyboard, plot) if path])
    if not replace and is_another_video(target):
        raise VsbenchError(
            f"{target} is a video that vsbench did not make: add --replace to overwrite it"
        )
    registry, device = Registry(plugins), resolve_device(device)
    cls, chosen_options, stored = _choose_method(registry, method, options or {}, run)

    space = stored[1].dataset.feature_space if stored else None
    made_by = parse_space(space) if stored else (DEFAULT_EXTRACTOR, None)
    if made_by is None:
        raise VsbenchError(
            f"the weights of {cls.name} in {run or 'runs'} are for a feature space that no "
            f"extractor makes ({space or 'not recorded'}). Give --run a run on a -resnet18 "
            "dataset, or on one from `vsbench data extract`"
        )
    recipe = load_recipe(
        registry, extractor or made_by[0], made_by[1] if stride is None else stride, weights, device
    )
    if stored and recipe.space != space:
        raise VsbenchError(
            f"the weights of {cls.name} are for the feature space {space}, not {recipe.space}"
        )

    extracted = extract_video(source, "video", recipe)
    steps, times = extracted.video, extracted.times
    try:
        scorer, _ = fitting.prepare(
            cls, chosen_options, steps.features.shape[1], lambda: TrainingContext(0, device)
        )
        if stored:
            from vsbench.training.checkpoints import load_weights

            load_weights(scorer, stored[0].weights_file, device)
        scores = fitting.predict(scorer, steps, 0, device)
    except Exception as error:
        raise VsbenchError(f"{cls.name} failed: {explain(error)}") from error

    chosen = choose_ranges(steps, times, scores, amount if in_seconds else amount * times[-1])
    step_times = times[steps.step_bounds]
    moments = pictures.keyframe_times(chosen, step_times, scores)
    keyframes = export(source, target, times, chosen, moments if storyboard else moments[:0])
    summary = Summary(
        cls.name, list(map(tuple, chosen.tolist())), float(times[-1]), scores, step_times[:-1]
    )
    if ranges:
        spans = [{"start": round(start, 4), "end": round(end, 4)} for start, end in summary.ranges]
        content = {
            "video": source.name,
            "method": cls.name,
            "video_seconds": round(summary.video_seconds, 4),
        }
        write_text(Path(ranges), json.dumps(content | {"ranges": spans}, indent=1) + "\n")
    if storyboard:
        pictures.save_storyboard(Path(storyboard), keyframes, moments)
    if plot:
        pictures.save_score_plot(
            Path(plot), f"{source.name}: {cls.name}", step_times, scores, chosen
        )
    return summary


def _check_outputs(
    source: Path, target: Path, ranges: PathLike | None, figures: list[PathLike]
) -> None:
    paths = [source, target, *([Path(ranges)] if ranges else []), *map(figure_path, figures)]
    for first, second in combinations(paths, 2):
        if first.resolve() == second.resolve() or (
            first.exists() and second.exists() and first.samefile(second)
        ):
            raise VsbenchError(
                f"{second} would overwrite {'the input' if first is source else 'another output'}"
            )
    if target.suffix.lower() != ".mp4":
        raise VsbenchError(f"{target}: the summary's name must end in .mp4")
    for path in paths[1:]:
        if path.is_dir():
            raise VsbenchError(f"{path} is a folder")
        path.parent.mkdir(parents=True, exist_ok=True)


def _choose_method(
    registry: Registry, name: str | None, options: Mapping[str, Any], run: PathLike | None
) -> tuple[type[BaseMethod], Mapping[str, Any], tuple[JobFolder, Record] | None]:
    if run is None:
        defaults = (
            known
            for known, entry in registry.entries["method"].items()
            if entry.item.summarizes_by_default
        )
        cls = registry.method(name or next(defaults, "(default)"))
        cls.validate_options(options)
        if not cls.trains():
            return cls, options, None
        name = cls.name
    folder, record = _find_job(registry, Path(run or "runs"), name, options)
    cls = registry.method(record.method)
    if record.version not in map(str, (cls.version, *cls.loads_weights_of)):
        raise VsbenchError(
            f"{folder.path} is of version {record.version} of {cls.name}, now at {cls.version}"
        )
    if cls.trains() and not folder.weights_file.exists():
        raise VsbenchError(f"{folder.path} has no weights")
    return cls, record.options, (folder, record) if cls.trains() else None


def _find_job(
    registry: Registry, path: Path, name: str | None, options: Mapping[str, Any]
) -> tuple[JobFolder, Record]:
    """The job at `path`, or the first finished job of the one matching run in a runs folder."""

    def matches(info: Any) -> bool:
        if name not in (None, info.method):
            return False
        if not options:
            return True
        wanted = registry.method(info.method).validate_options(options).model_dump(mode="json")
        return all(info.options.get(key) == wanted[key] for key in options)

    if record := JobFolder(path).record():
        if not matches(record):
            raise VsbenchError(
                f"{path} is a job of {record.method} with the options {record.options}"
            )
        return JobFolder(path), record
    store = Store(path)
    current: dict[str, Record] = {}
    earlier: dict[str, Record] = {}
    for experiment in filter(matches, store.experiments()):
        records = (store.finished(experiment, *cell) for cell in experiment.grid())
        if record := next(filter(None, records), None):
            job = f"{path / 'jobs' / record.job} ({experiment.label} on {experiment.dataset.name})"
            if not is_stale(experiment, registry.method_source):
                current[job] = record
            elif record.version in map(str, registry.method(record.method).loads_weights_of):
                earlier[job] = record
    found = current or earlier
    if not found:
        raise VsbenchError(
            f"{path} has no finished, current run of {name or 'any method'}. Train one with "
            "`vsbench run`, "
            "or name its folder with --run"
        )
    if len(found) > 1:
        raise VsbenchError(
            f"several runs match. Choose with --method, or give --run one of: {some(found)}"
        )
    [record] = found.values()
    return store.job(record.job), record
