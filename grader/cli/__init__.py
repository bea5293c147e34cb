"""The `worldseal` command. The library raises; only this package prints and exits."""

import io
import signal
import sys
from importlib import import_module
from typing import Any

import click

from worldseal.grader.cli.plain_text import say

# Each command's module and name. Only the one that is run is imported.
_COMMANDS = {
    "cluster": "cluster:cluster",
    "diff": "diff:diff",
    "disclose": "sharing:disclose",
    "doctor": "machine:doctor",
    "export": "export:export",
    "gate": "baselines:gate",
    "grade": "grading:grade",
    "image": "machine:image",
    "judge": "judging:judge",
    "kit": "kits:kit",
    "mirror": "machine:mirror",
    "pack": "packs:pack",
    "preview": "specs:preview",
    "regrade": "baselines:regrade",
    "reply": "publishing:reply",
    "report": "publishing:report",
    "round": "rounds:round_",
    "run": "running:run",
    "schema": "specs:schema",
    "serve": "serving:serve",
    "show": "grading:show",
    "sign": "sharing:sign",
    "verify": "verifying:verify",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            # click suggests the most similar name in `commands`.
            self.commands = {name: click.Command(name) for name in _COMMANDS}
            return None
        module, _, name = _COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if isinstance(error, BrokenPipeError) or (code := _exit_code(error)) is None:
                raise
            for line in str(error).split("\n"):
                say(f"error: {line}")
            sys.exit(code)


def _exit_code(error: Exception) -> int | None:
    from worldseal.grader import PackError, SnapshotError, StoreError, UsageError
    from worldseal.sandbox.errors import InfrastructureError
    from worldseal.snapshots import NotFound, Refused

    if isinstance(error, UsageError | PackError | NotFound | Refused):
        return 2
    if isinstance(error, SnapshotError):
        return 1
    return 3 if isinstance(error, InfrastructureError | StoreError | OSError) else None


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="worldseal")
def cli() -> None:
    """Grade 3D scenes in a sandbox, and seal results that anyone can verify.

    Exit codes: 3 our own fault; 2 wrong usage; 1 something not accepted or not verified; else 0.
    """


def main() -> None:
    """Run the command line. SIGTERM and SIGHUP clean up and stop, as Ctrl-C does."""
    # SIGINT too: a shell starts a background job with it ignored, and `kill -INT` should work.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    # Characters that the terminal cannot show are printed as escapes.
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding != "utf-8":
        sys.stdout.reconfigure(errors="backslashreplace")
    cli(prog_name="worldseal")
