"""The `worldseal` command. The library raises; only this package prints and exits."""

import signal
import sys
from typing import Any

import click

from worldseal.grader import PackError, SnapshotError, StoreError, UsageError
from worldseal.grader.cli import grading, machine, packs
from worldseal.grader.cli.terminal import say
from worldseal.sandbox.errors import InfrastructureError
from worldseal.snapshots import NotFound

_EXIT_CODES: tuple[tuple[tuple[type[Exception], ...], int], ...] = (
    ((UsageError, PackError, NotFound), 2),
    ((SnapshotError,), 1),
    ((InfrastructureError, StoreError, OSError), 3),
)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except tuple(kind for kinds, _ in _EXIT_CODES for kind in kinds) as error:
            for line in str(error).split("\n"):
                say(f"error: {line}")
            sys.exit(next(code for kinds, code in _EXIT_CODES if isinstance(error, kinds)))


@click.group(
    cls=_Commands,
    commands=[
        grading.grade,
        grading.verify,
        grading.show,
        packs.pack,
        machine.doctor,
        machine.image,
        machine.mirror,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="worldseal")
def cli() -> None:
    """Grade 3D scenes in a sandbox, and seal results that anyone can verify.

    Exit codes: 3 our own fault; 2 wrong usage; 1 something not accepted or not verified; else 0.
    """


def main() -> None:
    """Run the command line. SIGTERM stops a run as tidily as Ctrl-C does."""
    # SIGINT too: a shell starts a background job with it ignored, and `kill -INT` should work.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    cli(prog_name="worldseal")
