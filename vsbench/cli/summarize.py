from pathlib import Path
from typing import Any

import click

import vsbench
from vsbench.cli import options


@click.command()
@click.argument("video", type=Path)
@click.option(
    "--output", type=Path, required=True, metavar="FILE", help="The summary, an .mp4 file."
)
@click.option(
    "--budget", default="15%", show_default=True, help="A share (0.15, 15%) or a time (30s, 2min)."
)
@click.option("-m", "--method", help="[default: that of --run, or one that needs no training]")
@options.method_options
@click.option(
    "--run",
    "--runs",
    type=Path,
    metavar="DIR",
    help="Trained weights: a job's folder or a runs folder.",
)
@click.option("--ranges", type=Path, metavar="FILE", help="Also write the chosen times as JSON.")
@click.option(
    "--storyboard", type=Path, metavar="FILE", help="Also draw keyframes (.png, .svg, .pdf)."
)
@click.option("--plot", type=Path, metavar="FILE", help="Also draw the scores (.png, .svg, .pdf).")
@click.option("--replace", is_flag=True, help="Overwrite a video that is not an earlier summary.")
@options.extraction
@click.pass_obj
def summarize(plugins: tuple[Path, ...], /, output: Path, **given: Any) -> None:
    """Make a summary video from a video."""
    summary = vsbench.summarize(output=output, plugins=plugins, **given)
    lengths = f"{summary.seconds:.1f} s of {summary.video_seconds:.1f} s"
    click.echo(
        f"{click.format_filename(output)}: {lengths} in {len(summary.ranges)} part(s), chosen by "
        f"{summary.method}"
    )
