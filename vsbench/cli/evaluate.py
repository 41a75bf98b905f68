from pathlib import Path
from typing import Any

import click

import vsbench
from vsbench.cli import options


@click.command()
@click.argument("scores", type=Path, nargs=-1, required=True)
@click.option("-d", "--dataset", required=True, help="A name or an HDF5 file.")
@click.option("--name", help="The row's name.  [default: the file's]")
@options.table
@click.pass_obj
def evaluate(
    plugins: tuple[Path, ...],
    /,
    format: str,
    per_video: bool,
    metrics: tuple[str, ...],
    **given: Any,
) -> None:
    """Score another program's output: JSON, npz or HDF5.

    Scores are per step or per frame, for any of the videos, by id or title. Several files count
    as the folds of one method.
    """
    result = vsbench.evaluate(
        metrics=options.metrics_for(metrics, format), plugins=plugins, **given
    )
    click.echo(vsbench.render(result, format, per_video))
