import json
from pathlib import Path
from typing import Any

import click

import vsbench
from vsbench.cli import options


def _show(info: dict[str, Any]) -> None:
    for key, value in info.items():
        if isinstance(value, dict):
            value = [f"{name} ({width} wide)" for name, width in value.items()]
        text = ", ".join(value) if isinstance(value, list) else value
        text = ("yes" if text else "no") if isinstance(text, bool) else text
        click.echo(f"{key.replace('_', ' '):20}{'none' if text in (None, '') else text}")


def _show_written(path: Path) -> None:
    from vsbench.data.formats.hdf5_writing import dataset_lock

    with dataset_lock(path):  # another import may be about to replace it
        _show(vsbench.dataset_info(path))


def _folders(ctx: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = dict(item.partition("=")[::2] for item in given)
    if len(pairs) < len(given) or not all(pairs) or not all(pairs.values()):
        raise click.BadParameter("give each stream once, as NAME=FOLDER")
    return pairs


@click.group()
def data() -> None:
    """Download, inspect and build datasets."""


@data.command()
@click.argument("datasets", nargs=-1, required=True)
@click.pass_obj
def fetch(plugins: tuple[Path, ...], datasets: tuple[str, ...]) -> None:
    """Download datasets and check them."""
    for dataset in datasets:
        click.echo(
            f"{dataset}: {vsbench.dataset_info(dataset, plugins)['videos']} videos are ready"
        )


@data.command()
@click.argument("dataset")
@options.table_or_json
@click.pass_obj
def info(plugins: tuple[Path, ...], dataset: str, format: str) -> None:
    """Check a dataset, by name or file, and say what it holds."""
    found = vsbench.dataset_info(dataset, plugins)
    if format == "json":
        click.echo(json.dumps(found, indent=1))
    else:
        _show(found)


@data.command()
@click.argument("videos", type=Path, nargs=-1, required=True)
@click.option("--output", type=Path, default="videos.h5", metavar="FILE", show_default=True)
@options.extraction
@click.pass_obj
def extract(plugins: tuple[Path, ...], /, output: Path, **given: Any) -> None:
    """Add video files, or folders of them, to a dataset."""
    vsbench.extract(output=output, plugins=plugins, **given)
    _show_written(output)


@data.command("import")
@click.argument("source", type=Path)
@click.option("--output", type=Path, metavar="FILE", help="[default: the dataset SOURCE itself]")
@click.option(
    "--labels", type=Path, help="SumMe's or TVSum's files, DSNet's JSON, or a CSV of time ranges."
)
@click.option(
    "--stream",
    "streams",
    multiple=True,
    callback=_folders,
    metavar="NAME=FOLDER",
    help="Add a further stream, from a file of features per video. Repeatable.",
)
@click.option("--stride", type=int, help="Frames from one row of features to the next.")
@click.option("--fps", type=float, help="Frames per second, where the data does not record times.")
@click.option(
    "--feature-space", metavar="TEXT", help="The model, preprocessing and sampling, to record."
)
@click.option("--append", is_flag=True, help="Add the annotators of --labels to those it has.")
@click.option(
    "--replace", is_flag=True, help="Overwrite an existing file, labels, --fps or stream."
)
def import_(**given: Any) -> None:
    """Build a dataset from a folder of .npy files, or add labels or streams to one."""
    _show_written(vsbench.import_dataset(**given))
