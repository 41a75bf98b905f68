from pathlib import Path
from typing import Any

import click

import vsbench
from vsbench.cli import options
from vsbench.report import LAYOUTS


@click.command()
@options.several_runs
@options.selection
@options.baseline
@click.option(
    "--best-epoch", is_flag=True, help="Show what picking the epoch on the test set would add."
)
@click.option(
    "--layout",
    type=options.choice(*LAYOUTS),
    default="tables",
    show_default=True,
    help="paper gives one table, with the datasets side by side and the rows in --method's order.",
)
@click.option(
    "--rename",
    nargs=2,
    multiple=True,
    metavar="OLD NEW",
    help="For --layout paper: a row's or dataset's name. Repeatable.",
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
    layout: str,
    rename: tuple[tuple[str, str], ...],
    **given: Any,
) -> None:
    """Print tables of stored runs, under any protocol."""
    results = vsbench.compare(
        metrics=metrics if layout == "paper" else options.metrics_for(metrics, format),
        plugins=plugins,
        **given,
    )
    paper: dict[str, Any] = {"layout": layout, "order": given["methods"], "rename": dict(rename)}
    click.echo(vsbench.render(results, format, per_video, spread, **paper))
