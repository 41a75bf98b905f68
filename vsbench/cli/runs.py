import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import vsbench
from vsbench.cli import options

if TYPE_CHECKING:
    from vsbench.commands.runs import Removal

dry_run = click.option("--dry-run", is_flag=True, help="Say what would go, and delete nothing.")


@click.group()
def runs() -> None:
    """List, remove and prune stored runs."""


@runs.command("list")
@options.filters
@options.table_or_json
@click.pass_obj
def list_(plugins: tuple[Path, ...], /, format: str, **given: Any) -> None:
    """Each stored run with its id, state and size."""
    from vsbench.commands.runs import short_id
    from vsbench.report.blocks import Block
    from vsbench.report.formats import as_text

    found = vsbench.list_runs(plugins=plugins, **given)
    rows = [
        [
            short_id(row["id"]),
            row["label"],
            (row["file"] or row["dataset"]) + f" ({row['features']})".replace(" (features)", ""),
            row["splits"],
            row["state"],
            f"{len(row['jobs'])}/{row['jobs_expected']}",
            f"{row['bytes'] / 1e6:.1f}",
        ]
        for row in found
    ]
    notes = [f"{short_id(row['id'])}: {row['reason']}." for row in found if row["reason"]]
    header = ["id", "method", "dataset", "splits", "state", "jobs", "MB"]
    table = Block("", header, rows, notes=notes, text_columns=5)
    click.echo(json.dumps(found, indent=1) if format == "json" else as_text(table))


@runs.command()
@click.argument("ids", nargs=-1)
@options.filters
@dry_run
@click.pass_obj
def remove(plugins: tuple[Path, ...], /, **given: Any) -> None:
    """Delete runs, by the ids of `runs list` or by filters."""
    _show(vsbench.remove_runs(plugins=plugins, **given), given["dry_run"])


@runs.command()
@options.runs
@click.option("--stale", is_flag=True, help="Also delete stale runs that nothing has replaced.")
@dry_run
@click.pass_obj
def prune(plugins: tuple[Path, ...], /, **given: Any) -> None:
    """Delete replaced runs, jobs that no run lists, and the cache."""
    _show(vsbench.prune_runs(plugins=plugins, **given), given["dry_run"])


def _show(removal: "Removal", dry_run: bool) -> None:
    counts = f"{len(removal.runs)} run(s) and {len(removal.jobs)} job(s)"
    summary = f"{'Would remove' if dry_run else 'Removed'} {counts}: {removal.bytes / 1e6:.1f} MB."
    click.echo("\n".join([*removal.runs, summary]))
