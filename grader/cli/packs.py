"""The commands under `pack`."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from worldseal.grader.cli import options
from worldseal.grader.cli.terminal import plain, say, styled, write, write_json, write_table
from worldseal.grader.pack_check import check_pack
from worldseal.packs import BUILT_IN, Pack, Task, load_pack, new_pack
from worldseal.sandbox.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind


@click.group()
def pack() -> None:
    """List, read, start and prove packs."""


@pack.command("list")
@options.as_json
def list_packs(as_json: bool) -> None:
    """List the built-in packs."""
    summaries = [_summary(load_pack(name)) for name in BUILT_IN]
    if as_json:
        write_json({"packs": summaries})
    else:
        columns = ["name", "version", "description"]
        write_table(
            columns, [[styled(one[key]) for key in columns] for one in summaries], ["description"]
        )


@pack.command()
@click.argument("name", metavar="NAME|DIR")
@click.option("--task", "task_id", metavar="ID", help="Print only this task's prompt.")
@options.as_json
def show(name: str, task_id: str | None, as_json: bool) -> None:
    """Print a pack's tasks: their checks and their prompts."""
    loaded = load_pack(name)
    tasks = loaded.manifest.tasks if task_id is None else (loaded.task(task_id),)
    described = [_describe(loaded, task) for task in tasks]
    if as_json:
        limits = loaded.manifest.limits.model_dump()
        write_json({**_summary(loaded), "limits": limits, "tasks": described})
        return
    if task_id is None:
        write(
            styled(f"{loaded.manifest.name} {loaded.manifest.version}", "bold"), f" {loaded.digest}"
        )
        write(loaded.manifest.description)
    for task in described:
        if task_id is None:
            write()
            write(f"task {task['id']}", style="bold")
            for check in task["checks"]:
                settings = ", ".join(f"{k}={v}" for k, v in check["with"].items() if v is not None)
                optional = "" if check["required"] else " (not required)"
                write(f"  {check['id']}{optional}: {check['use']}({settings})")
            write()
        for line in task["prompt"].expandtabs().splitlines():
            click.echo(plain(line))


@pack.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def new(folder: Path) -> None:
    """Start a pack in DIR, with a task that works as it is."""
    new_pack(folder)
    name = shlex.quote(f"./{folder}" if str(folder) in BUILT_IN else str(folder))
    write(f"Wrote {folder / 'pack.toml'}. Edit it, then run: worldseal pack check {name}")


@pack.command()
@click.argument("name", metavar="NAME|DIR")
@options.sandbox
@options.rasteriser
@options.as_json
def check(name: str, sandbox: Kind, rasteriser: Rasteriser, as_json: bool) -> None:
    """Validate a pack, then grade its solutions and near misses."""
    findings = check_pack(name, sandbox, rasteriser, say)
    passed = all(finding.ok for finding in findings)
    if as_json:
        write_json({"passed": passed, "findings": [asdict(finding) for finding in findings]})
    else:
        marks = {True: styled("ok", "green"), False: styled("FAIL", "red"), None: styled("blocked")}
        rows = [
            [*map(styled, (f.task, f.case, f.expected, f.actual)), marks[f.ok]] for f in findings
        ]
        write_table(["task", "case", "expected", "actual", "result"], rows, ["expected", "actual"])
    sys.exit(3 if any(finding.ok is None for finding in findings) else 0 if passed else 1)


def _summary(loaded: Pack) -> dict[str, Any]:
    return {**loaded.identity(), "description": loaded.manifest.description}


def _describe(loaded: Pack, task: Task) -> dict[str, Any]:
    checks = [
        {
            "id": use.id,
            "use": use.use or use.id,
            "required": use.required,
            "with": use.check.model_dump(mode="json"),
        }
        for use in task.checks
    ]
    shots = task.shots.model_dump()
    return {"id": task.id, "prompt": loaded.files[task.prompt], "shots": shots, "checks": checks}
