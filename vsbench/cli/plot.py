from pathlib import Path
from typing import Any

import click

import vsbench
from vsbench.cli import options

output = click.option(
    "--output", type=Path, required=True, metavar="FILE", help="A .png, .svg or .pdf file."
)


@click.group()
def plot() -> None:
    """Draw stored runs."""


@plot.command()
@click.argument("video")
@output
@options.several_runs
@options.selection
@options.protocol
@click.pass_obj
def video(plugins: tuple[Path, ...], /, video: str, output: Path, **given: Any) -> None:
    """One video's annotation with each method's scores and chosen shots."""
    vsbench.plot_video(vsbench.compare(metrics=["f1"], plugins=plugins, **given), video, output)


@plot.command()
@output
@options.filters
@click.pass_obj
def training(plugins: tuple[Path, ...], /, **given: Any) -> None:
    """What each job logged, per epoch."""
    vsbench.plot_training(plugins=plugins, **given)


@plot.command()
@output
@options.several_runs
@options.selection
@options.metric
@options.protocol
@click.pass_obj
def comparison(
    plugins: tuple[Path, ...], /, output: Path, metrics: tuple[str, ...], **given: Any
) -> None:
    """Results with their intervals, against blind and human levels."""
    results = vsbench.compare(metrics=options.metrics_for(metrics), plugins=plugins, **given)
    vsbench.plot_comparison(results, output)
