from pathlib import Path
from typing import Any

import click

import vsbench
from vsbench.cli import options


@click.command()
@options.several_runs
@options.selection
@options.baseline
@click.option(
    "--best-epoch", is_flag=True, help="Show what picking the epoch on the test set would add."
)
@options.table
@click.pass_obj
def compare(
    plugins: tuple[Path, ...],
    /,
    format: str,
    per_video: bool,
    spread: bool,
    metrics: tuple[str, ...],
    **given: Any,
) -> None:
    """Print tables of stored runs, under any protocol."""
    results = vsbench.compare(
        metrics=options.metrics_for(metrics, format), plugins=plugins, **given
    )
    click.echo(vsbench.render(results, format, per_video, spread))
