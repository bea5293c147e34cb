"""The command `serve`."""

import os
from pathlib import Path
from typing import Any

import click

from worldseal.grader.cli import options
from worldseal.grader.cli.terminal import say
from worldseal.grader.service import require_extra


@click.command()
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), required=False)
@click.option("--pack", metavar="NAME|DIR", help="Serve no round, only rewards under this pack.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks one."
)
@options.jobs
@options.sandbox
@options.rasteriser
@options.scheduler
@options.tls
def serve(folder: Path | None, pack: str | None, host: str, port: int, **settings: Any) -> None:
    """Serve the round in DIR to its parties, or with --pack, rewards at POST /v1/grade.

    WORLDSEAL_TOKEN is the operator's token. It guards /metrics and POST /v1/grade.
    """
    if (folder is None) == (pack is None):
        raise click.UsageError("give either a round's DIR or --pack")
    require_extra()
    from worldseal.grader.service.web import server

    listener = server.Listener(host, port, os.environ.get("WORLDSEAL_TOKEN") or None, click.echo)
    if folder is not None:
        server.serve_round(folder, listener, say, **settings)
    elif pack is not None:
        server.serve_rewards(pack, listener, say, **settings)
