"""From a video to a summary video: what `vsbench summarize` does."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

from vsbench._util.arguments import checked
from vsbench._util.arrays import Array
from vsbench._util.errors import VsbenchError, about, require
from vsbench._util.figures import figure_path
from vsbench._util.files import PathLike, listed, write_text
from vsbench.api.video import FEATURES
from vsbench.commands.extract import DEFAULT_EXTRACTOR, load_recipe
from vsbench.commands.load import Model
from vsbench.data.spaces import FeatureSpace
from vsbench.registry import Registry
from vsbench.store.trained import choose_method
from vsbench.training.device import resolve_device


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


@checked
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
    """Write an mp4 of between half the budget and the budget.

    Args:
        video: The input file.
        output: The summary, an .mp4 file.
        method: By default that of `run`, or one that needs no training.
        options: The method's.
        run: Where a method that trains gets its weights: a job's folder, or a runs folder.
        budget: A share (0.15, "15%") or a time ("30s", "2min").
        ranges: Also write the chosen times to this JSON file.
        storyboard: Also draw keyframes, to a .png, .svg or .pdf file.
        plot: Also draw the scores, likewise.
        replace: Overwrite a video that is not an earlier summary.
        extractor: By default that of `run`, or resnet18.
        stride: Sample every so many frames. By default as `run` did, or two frames a second.
        weights: A file of the extractor's weights, in place of its hub's.
        device: "auto", "cpu", "cuda" or "cuda:N".
        plugins: Python files to load beside the installed plugins.
    """
    require("av", "video")
    from vsbench.video import containers, pictures
    from vsbench.video.export import export, is_another_video
    from vsbench.video.features import extract_video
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
    cls, chosen_options, stored = choose_method(registry, method, options or {}, run)

    space = stored[1].dataset.feature_space if stored else None
    made = (
        FeatureSpace.parse(space) if stored else FeatureSpace(text="", extractor=DEFAULT_EXTRACTOR)
    )
    if made is None or made.extractor is None:
        raise VsbenchError(
            f"the weights of {cls.name} in {run or 'runs'} are for a feature space that no "
            f"extractor makes ({space or 'not recorded'}). Give --run a run on a -resnet18 "
            "dataset, or on one from `vsbench data extract`"
        )
    if absent := {*listed(cls.streams), *listed(cls.needs)} - {FEATURES, "title", "times"}:
        raise VsbenchError(f"{cls.name} needs {min(absent)}, which a video file does not give")
    stride = made.stride if stride is None else stride
    recipe = load_recipe(registry, extractor or made.extractor, stride, weights, device)
    if stored and recipe.space != space:
        raise VsbenchError(
            f"the weights of {cls.name} are for the feature space {space}, not {recipe.space}"
        )

    extracted = extract_video(source, "video", recipe)
    steps, times = extracted.video, extracted.times
    scores = Model(cls, chosen_options, stored, device).score(steps)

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
