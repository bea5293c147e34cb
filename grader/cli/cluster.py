"""The commands under `cluster`."""

from pathlib import Path

import click

from worldseal.grader.cli import options
from worldseal.grader.cli.terminal import say
from worldseal.grader.engine.cluster import require_extra
from worldseal.grader.engine.local import default_jobs
from worldseal.grader.errors import UsageError
from worldseal.packs import load_pack


@click.group()
def cluster() -> None:
    """Make a key, and run a scheduler or a worker for `--scheduler`."""
    require_extra()


@cluster.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), default="cluster.pem")
def key(file: Path) -> None:
    """Write a new key to FILE (cluster.pem). Every member of the cluster needs a copy."""
    from worldseal.grader.engine.cluster import security

    security.write_key(file)
    say(f"wrote {file}, good for a year; whoever has it can run any program on the cluster")


@cluster.command()
@click.argument("address", default="127.0.0.1")
@options.tls
def scheduler(address: str, tls: str | None) -> None:
    """Run a scheduler at ADDRESS (127.0.0.1:8786), and print where it listens."""
    from worldseal.grader.engine.cluster import nodes, security

    nodes.serve_scheduler(
        security.tls_address(address), security.load(tls, "scheduler"), click.echo
    )


@cluster.command()
@click.argument("scheduler", default="127.0.0.1")
@click.option("--listen", metavar="HOST:PORT", help="Where the scheduler can reach this worker.")
@options.jobs
@options.tls
def worker(scheduler: str, listen: str | None, jobs: int | None, tls: str | None) -> None:
    """Run trials for the scheduler at SCHEDULER (127.0.0.1:8786)."""
    from worldseal.grader.engine.cluster import nodes, security

    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be at least 1, not {jobs}")
    nodes.serve_worker(
        security.tls_address(scheduler),
        listen and security.tls_address(listen),
        jobs or default_jobs(load_pack("basic")),
        security.load(tls, "worker"),
        click.echo,
    )
