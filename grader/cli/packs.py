"""The commands under `pack`."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from worldseal.grader import seeds
from worldseal.grader.cli import options
from worldseal.grader.cli.terminal import plain, say, styled, write, write_json, write_table
from worldseal.grader.errors import UsageError
from worldseal.grader.pack_check import check_pack, checks_without_near_miss
from worldseal.packs import BUILT_IN, Pack, TaskInstance, load_pack, new_pack
from worldseal.packs.loader import STARTERS
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind


@click.group()
def pack() -> None:
    """List, read, solve, start and prove packs, and commit to held-out seeds."""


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
@options.task_seed
@options.as_json
def show(name: str, task_id: str | None, task_seed: str | None, as_json: bool) -> None:
    """Print a pack's tasks: their checks and their prompts."""
    loaded = load_pack(name)
    tasks = loaded.manifest.tasks if task_id is None else (loaded.task(task_id),)
    described = [_describe(_pose(loaded, task.id, task_seed)) for task in tasks]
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
                worth = f" (points: {check['points']:g})" if check["points"] else ""
                write(f"  {check['id']}{optional}{worth}: {check['use']}({settings})")
            write()
        for line in task["prompt"].expandtabs().splitlines():
            click.echo(plain(line))


@pack.command()
@click.argument("name", metavar="NAME|DIR")
@click.option("--task", "task_id", metavar="ID", help="The task, in a pack that has several.")
@options.task_seed
def solve(name: str, task_id: str | None, task_seed: str | None) -> None:
    """Print a task's reference solution."""
    loaded = load_pack(name)
    ids = [task.id for task in loaded.manifest.tasks]
    if task_id is None and len(ids) > 1:
        raise UsageError(f"give --task, which is one of {', '.join(ids)}")
    posed = _pose(loaded, task_id or ids[0], task_seed)
    if posed.solution is None:
        raise UsageError(f"the task {posed.task.id} has no solution")
    click.echo(posed.solution, nl=False)


@pack.command()
@click.argument("name", metavar="[NAME|DIR]", required=False)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="seeds.json",
    show_default=True,
    help="The new file for the seeds. Keep it secret until the run is over.",
)
@click.option("--count", default=3, show_default=True, help="How many task seeds to draw.")
@options.as_json
def commit(name: str | None, output: Path, count: int, as_json: bool) -> None:
    """Draw held-out task seeds, and print the commitment to publish before the run.

    With a pack's name, the set can be used for that pack alone.
    """
    loaded = load_pack(name) if name else None
    if loaded and not any(map(loaded.is_seeded, loaded.manifest.tasks)):
        raise UsageError(
            f"the pack {loaded.manifest.name} has no seeded task, so held-out seeds would prove "
            "nothing; give a task [numbers] that are drawn"
        )
    made = seeds.commit_seeds(output, count, loaded.manifest.name if loaded else None)
    say(f"wrote {count} seeds to {output}; keep it secret, and publish this commitment:")
    if as_json:
        write_json({"commitment": made.commitment, "path": str(output.absolute()), "count": count})
    else:
        write(made.commitment)


@pack.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--starter",
    type=click.Choice(list(STARTERS)),
    default="picture",
    show_default=True,
    help="A picture that changes, a game that is played, or a simulation whose bodies are tracked.",
)
def new(folder: Path, starter: str) -> None:
    """Start a pack in DIR, with a task that works as it is."""
    new_pack(folder, starter)
    name = shlex.quote(f"./{folder}" if str(folder) in BUILT_IN else str(folder))
    write(f"Wrote {folder / 'pack.toml'}. Edit it, then run: worldseal pack check {name}")


@pack.command()
@click.argument("name", metavar="NAME|DIR")
@click.option("--task", metavar="ID", help="Check only this task.")
@click.option("--quick", is_flag=True, help="Skip further task seeds and other tasks' solutions.")
@click.option(
    "--store",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Seal the trials here, and reuse their evidence next time.  [default: keep nothing]",
)
@options.jobs
@options.sandbox
@options.rasteriser
@options.as_json
def check(
    name: str,
    task: str | None,
    quick: bool,
    store: Path | None,
    jobs: int | None,
    sandbox: Kind,
    rasteriser: Rasteriser,
    as_json: bool,
) -> None:
    """Validate a pack, then grade its solutions and near misses."""
    findings = check_pack(name, sandbox, rasteriser, say, task, jobs, store=store, quick=quick)
    unproven = checks_without_near_miss(load_pack(name), task)
    passed = all(finding.ok for finding in findings)
    if as_json:
        listed = [asdict(finding) for finding in findings]
        write_json({"passed": passed, "findings": listed, "without_near_miss": unproven})
    else:
        marks = {True: styled("ok", "green"), False: styled("FAIL", "red"), None: styled("blocked")}
        rows = [
            [*map(styled, (f.task, f.case, f.expected, f.actual)), marks[f.ok]] for f in findings
        ]
        write_table(["task", "case", "expected", "actual", "result"], rows, ["expected", "actual"])
        for task_id, checks in unproven.items():
            write(
                f"note: in {task_id}, no near miss shows that these can fail: {', '.join(checks)}"
            )
    sys.exit(3 if any(finding.ok is None for finding in findings) else 0 if passed else 1)


def _summary(loaded: Pack) -> dict[str, Any]:
    return {**loaded.identity(), **loaded.manifest.model_dump(include={"kind", "description"})}


def _pose(loaded: Pack, task_id: str, task_seed: str | None) -> TaskInstance:
    return loaded.pose(task_id, None if task_seed is None else seeds.parse_task_seed(task_seed))


def _describe(posed: TaskInstance) -> dict[str, Any]:
    task = posed.task
    checks = [
        {
            "id": use.id,
            "use": use.use or use.id,
            "required": use.required,
            "points": use.points,
            "with": use.check.model_dump(mode="json"),
        }
        for use in task.checks
    ]
    return {
        **task.model_dump(include={"id", "tier", "splits", "shots"}),
        "task_seed": posed.seed,
        "prompt": posed.prompt,
        "messages": posed.messages,
        "checks": checks,
    }
