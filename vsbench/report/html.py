"""Self-contained HTML pages."""

from collections.abc import Sequence
from typing import Any

import jinja2
import numpy as np

from vsbench._util.arrays import Array
from vsbench._util.figures import inline_svg
from vsbench.report.blocks import Section, result_blocks
from vsbench.report.per_video import per_video_blocks, video_title
from vsbench.report.plots import comparison_figure
from vsbench.report.timeline import annotation, scaled, selection
from vsbench.results.comparisons import groups
from vsbench.results.result import Result

MOST_TIMELINES = 200
WIDTH, HEIGHT, MOST_POINTS = 1000, 40, 500


def templates(*packages: str) -> jinja2.Environment:
    """Those of reports, and of these packages."""
    loaders = [jinja2.PackageLoader(package) for package in ("vsbench.report", *packages)]
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )


def page(title: str, sections: Sequence[Section]) -> str:
    template = templates().get_template("page.html")
    return template.render(title=title, sections=sections, width=WIDTH, height=HEIGHT)


def notebook_tables(results: Sequence[Result]) -> str:
    """Without styles or scripts, which would reach the rest of the notebook."""
    section = Section(blocks=[block for group in groups(results) for block in result_blocks(group)])
    return templates().get_template("notebook.html").render(section=section, plain=True)


def results_page(grouped: Sequence[Sequence[Result]], per_video: bool, spread: bool) -> str:
    sections = []
    for group in grouped:
        section = Section(blocks=result_blocks(group, spread=spread))
        if any(result.estimates for result in group):
            with comparison_figure([group]) as figure:
                section.svg = inline_svg(figure)
        tested = {id for result in group for job in result.predictions for id in job}
        ids = [id for id in group[0].evaluator.dataset.ids if id in tested]
        about = (
            "Blue: mean annotation. Red: chosen shots. Line: the first seed's scores, stretched "
            "to fit."
        )
        if len(ids) > MOST_TIMELINES:
            about += f" These are the first {MOST_TIMELINES} of {len(ids)} videos."
        tables = per_video_blocks(group) if per_video else []
        videos = [_video(group, id) for id in ids[:MOST_TIMELINES]]
        sections += [section, Section("Videos", [about], tables, videos=videos)]
    return page("vsbench results", sections)


def _steps(bounds: Array, values: Array) -> str:
    """An SVG path that holds each value from its bound to the next."""
    every = -(-len(values) // MOST_POINTS)
    xs = np.append(bounds[:-1:every], bounds[-1])[1:] * WIDTH / bounds[-1]
    ys = (HEIGHT - 1) - values[::every] * (HEIGHT - 2)
    return (
        f"M0 {HEIGHT}"
        + "".join(f"V{y:.0f}H{x:.0f}" for x, y in zip(xs, ys, strict=True))
        + f"V{HEIGHT}"
    )


def _video(group: Sequence[Result], id: str) -> dict[str, Any]:
    truth = annotation(group[0], id)
    rows = [
        {
            "name": result.label,
            "f1": chosen.f1,
            "scores": _steps(chosen.bounds, scaled(chosen.scores)),
            "shots": (chosen.shots * WIDTH / chosen.bounds[-1]).round(1).tolist(),
        }
        for result in group
        if (chosen := selection(result, id))
    ]
    return {
        "id": id,
        "title": video_title(group[0], id),
        "truth": truth and _steps(*truth),
        "rows": rows,
    }
