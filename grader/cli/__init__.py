"""The `worldseal` command. The library raises; only this package prints and exits."""

import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from worldseal.grader.cli.plain_text import say

# By job: each command's module and name, and its line in --help. Only the one that is run is
# imported.
_JOBS = {
    "Grade": {
        "grade": ("grading:grade", "Grade submissions, and seal the results as a snapshot."),
        "run": ("running:run", "Ask models for submissions, and grade them."),
        "judge": ("judging:judge", "Ask a panel of models for opinions, which decide nothing."),
    },
    "Read results": {
        "list": ("store:list_", "List the snapshots in the store."),
        "show": ("grading:show", "Print a snapshot's results."),
        "report": ("publishing:report", "Write the results as a static site."),
        "export": ("export:export", "Write an archive, a table or WorldBench's files."),
        "diff": ("diff:diff", "Explain how two snapshots differ."),
    },
    "Grade for others": {
        "round": ("rounds:round_", "Set up, follow and close a private round."),
        "serve": ("serving:serve", "Serve a round to its parties, or rewards over HTTP."),
        "disclose": ("sharing:disclose", "Copy the part that one party, or the public, may see."),
        "sign": ("sharing:sign", "Sign a snapshot with an SSH key."),
        "reply": ("publishing:reply", "Attach a party's statement to its results."),
    },
    "Audit and gate": {
        "verify": ("verifying:verify", "Check a snapshot's hashes, verdicts or frames."),
        "kit": ("kits:kit", "Keep the browser that drew a snapshot, to replay it later."),
        "gate": ("baselines:gate", "Fail if a baseline's verdicts or scores have changed."),
        "regrade": ("baselines:regrade", "Grade a snapshot's submissions again."),
    },
    "Write tasks": {
        "pack": ("packs:pack", "List, read, start and check packs of tasks."),
        "preview": ("specs:preview", "Write a page that plays a SceneSpec."),
        "schema": ("specs:schema", "Print the JSON Schema of a format."),
    },
    "Look after this machine": {
        "doctor": ("machine:doctor", "Say whether it can grade, and what is missing."),
        "image": ("machine:image", "Build the Docker sandbox's image."),
        "mirror": ("machine:mirror", "Fetch pages' libraries, to grade offline."),
        "cluster": ("cluster:cluster", "Run a scheduler or a worker, to grade on many machines."),
        "clean": ("store:clean", "Free space, without touching any snapshot."),
        "remove": ("store:remove", "Delete the snapshots that you name."),
    },
}
_COMMANDS = {name: place for job in _JOBS.values() for name, (place, _) in job.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            # click suggests the most similar name in `commands`.
            self.commands = {name: click.Command(name) for name in _COMMANDS}
            return None
        module, _, name = _COMMANDS[cmd_name].partition(":")
        gc.disable()  # importing makes next to no garbage, and is a quarter quicker this way
        try:
            command: click.Command = getattr(import_module(f"{__name__}.{module}"), name)
        finally:
            gc.enable()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for job, commands in _JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(f"{n:{width}}", line) for n, (_, line) in commands.items()])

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
    epilog="Exit codes: 3 our own fault; 2 wrong usage; 1 not accepted or not verified; else 0.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="worldseal")
def cli() -> None:
    """Grade 3D scenes in a sandbox, and seal results that anyone can verify.

    \b
    Try first:  worldseal grade world.html --report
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
    # NumPy and SciPy would each start threads that spin, on the cores that the browser needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    cli(prog_name="worldseal")
