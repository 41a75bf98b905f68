"""The `vsbench` command."""

import logging
import os
import signal
import sys
from pathlib import Path
from typing import Any

import click

import vsbench
from vsbench.cli import (
    audit,
    check,
    compare,
    data,
    evaluate,
    leaderboard,
    listing,
    plot,
    run,
    runs,
    summarize,
)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except vsbench.VsbenchError as error:
            raise click.ClickException(str(error)) from error
        except click.NoSuchOption as error:
            if error.option_name == "--plugin":
                raise click.UsageError(
                    "--plugin goes before the command: vsbench --plugin FILE ..."
                ) from error
            raise
        except BrokenPipeError:
            raise
        except OSError as error:
            place = error.filename2 or error.filename
            raise click.ClickException(
                f"{place}: {error.strerror}" if place else str(error)
            ) from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted. Run the same command to continue.", err=True)
            ctx.exit(130)


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--plugin",
    "plugins",
    type=Path,
    multiple=True,
    metavar="FILE",
    help="Load a plugin from a Python file.",
)
@click.version_option(vsbench.__version__, prog_name="vsbench")
@click.pass_context
def cli(ctx: click.Context, plugins: tuple[Path, ...]) -> None:
    """Benchmark video summarization methods against blind and human levels."""
    ctx.obj = plugins
    log, handler = logging.getLogger("vsbench"), _ToStderr()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    ctx.call_on_close(lambda: log.removeHandler(handler))


for command in (
    run.run,
    compare.compare,
    runs.runs,
    evaluate.evaluate,
    audit.audit,
    listing.list_,
    listing.describe,
    data.data,
    plot.plot,
    check.check,
    check.new_plugin,
    leaderboard.leaderboard,
    summarize.summarize,
):
    cli.add_command(command)


def main() -> None:
    # Scoring multiplies small matrices, for which a thread pool costs more than it gives.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # lets cleanups run
    cli(prog_name="vsbench")
