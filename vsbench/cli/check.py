from pathlib import Path
from typing import Any

import click

import vsbench
from vsbench.cli.options import method_options


@click.command()
@click.argument("method")
@method_options
@click.pass_obj
def check(plugins: tuple[Path, ...], method: str, options: dict[str, Any]) -> None:
    """Try a method on tiny data, and say what to change."""
    outcomes = vsbench.check(method, options, plugins)
    click.echo("\n".join(map(str, outcomes)))
    if failed := [outcome.name for outcome in outcomes if outcome.status == "failed"]:
        raise click.ClickException(f"{method} failed: {', '.join(failed)}")


@click.command("new-plugin")
@click.argument("name")
@click.option("--dir", "folder", type=Path, default=".", metavar="DIR", help="Where to write it.")
def new_plugin(name: str, folder: Path) -> None:
    """Write an installable package, vsbench-NAME, with a working method."""
    click.echo(vsbench.new_plugin(name, folder))
