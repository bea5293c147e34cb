"""The commands that prepare a snapshot for others: `sign` and `disclose`."""

from pathlib import Path
from typing import Any

import click

from worldseal import grader
from worldseal.grader.audit import disclose as disclosure
from worldseal.grader.audit.commitment import revealed_seeds, seeds_file
from worldseal.grader.cli import common_options as options
from worldseal.grader.cli.terminal import write, write_json
from worldseal.snapshots import Snapshot, signatures


@click.command()
@click.argument("snapshot")
@click.option(
    "--key",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="KEY",
    help="A private SSH key, or the public half of one in your agent.",
)
@options.store
@options.as_json
def sign(snapshot: str, key: Path, store: Path | None, as_json: bool) -> None:
    """Sign SNAPSHOT, and keep the signature beside it."""
    opened = Snapshot(grader.verify(snapshot, store=store))
    file = signatures.sign(opened, key)
    if as_json:
        write_json({"snapshot": opened.id, "signature": str(file)})
    else:
        write(f"snapshot  {opened.id}")
        write(f"signature {file}")


@click.command()
@click.argument("snapshot")
@click.option(
    "--only",
    multiple=True,
    metavar="NAME",
    help="The party whose trials are disclosed.  [default: none, for the public]",
)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new folder, which becomes the disclosure.",
)
@click.option("--board", is_flag=True, help="Add the result table, with every party's name.")
@click.option(
    "--operator",
    is_flag=True,
    help="Add the pack's files and the configuration, with every lane of a run.",
)
@click.option(
    "--rules",
    is_flag=True,
    help="Add what a recheck needs, in DIR.rules.json: prompts, checks, limits and a plan's gold.",
)
@click.option(
    "--reveal-seeds",
    is_flag=True,
    help="Disclose held-out seeds: in the trials, and the whole set in DIR.seeds.json.",
)
@options.store
@options.as_json
def disclose(snapshot: str, output: Path, as_json: bool, **settings: Any) -> None:
    """Copy what one party, or the public, may see of SNAPSHOT."""
    copy = disclosure.disclose(snapshot, output, **settings)
    parts = [*copy.entries, *(part for part in ("board", "operator") if part not in copy.withheld)]
    seeds = str(seeds_file(output)) if settings["reveal_seeds"] and revealed_seeds(copy) else None
    has_rules = settings["rules"] and not settings["operator"]
    rules = str(disclosure.rules_file(output)) if has_rules else None
    if as_json:
        place = {"snapshot": copy.id, "path": str(output.absolute()), "seeds": seeds}
        write_json({**place, "rules": rules, "disclosed": parts, "withheld": copy.withheld})
        return
    write(f"snapshot  {copy.id}")
    write(f"path      {output}")
    write(f"disclosed {', '.join(['header.json', *parts])}")
    write(f"withheld  {', '.join(copy.withheld) or 'nothing'}")
    if seeds:
        write(f"seeds     {seeds}")
    if rules:
        write(f"rules     {rules}")
    elif copy.entries and "operator" in copy.withheld and "rules" in copy.header:
        write("A recheck of this copy needs the pack. --rules discloses the part that decides.")
