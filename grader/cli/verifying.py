"""The command `verify`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from worldseal.grader.audit.depths import Audit, audit
from worldseal.grader.cli import common_options, findings
from worldseal.grader.cli.plain_text import write_json

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("snapshot")
@click.option("--expect", metavar="ID", help="The id that it must have.")
@click.option(
    "--signers", type=_FILE, metavar="FILE", help="Require a signature by a key in this SSH list."
)
@click.option("--recheck", is_flag=True, help="Recompute every verdict from the sealed evidence.")
@click.option("--replay", is_flag=True, help="Recheck, and run each submission again.")
@click.option(
    "--sample", type=click.IntRange(min=1), metavar="N", help="Replay only N, chosen at random."
)
@click.option("--trial", metavar="ID", help="Replay only the trial whose id begins so.")
@click.option(
    "--kit", type=_FILE, metavar="FILE", help="Replay with this kit's browser and libraries."
)
@click.option("--sandbox", metavar="KIND", help="Replay in this one, as for `grade`.")
@click.option("--rasteriser", metavar="NAME", help="Replay with this one, as for `grade`.")
@click.option("--jobs", type=click.IntRange(min=1), help="Trials to replay side by side.")
@click.option(
    "--pictures",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where difference pictures go.  [default: a new temporary folder]",
)
@click.option(
    "--pack", multiple=True, metavar="NAME|DIR", help="Your own copy of a pack that graded it."
)
@click.option("--commitment", metavar="HASH", help="The seed commitment that was published.")
@click.option("--seeds", type=_FILE, metavar="FILE", help="The revealed seed set.")
@click.option(
    "--receipt",
    "receipts",
    type=_FILE,
    multiple=True,
    metavar="FILE",
    help="Require that this upload to a round was graded, or replaced by a later one.",
)
@common_options.store
@common_options.as_json
def verify(snapshot: str, replay: bool, as_json: bool, **settings: Any) -> None:
    """Check SNAPSHOT: a folder, an archive, the start of an id or `latest`.

    There are four depths: hashes, a signature, --recheck and --replay. Each says what it proves.
    """
    chosen = {name: settings.pop(name) for name in ("sandbox", "rasteriser", "jobs", "kit")}
    for name in (*chosen, "sample", "trial", "pictures"):
        if {**settings, **chosen}[name] is not None and not replay:
            raise click.UsageError(f"--{name} goes with --replay")
    if settings["pack"] and not (replay or settings["recheck"]):
        raise click.UsageError("--pack goes with --recheck or --replay")
    if replay:
        # Both are slow to import.
        from worldseal.grader.audit.rerun import Machine
        from worldseal.grader.cli.progress import showing_progress

        given = {name: value for name, value in chosen.items() if value is not None}
        with showing_progress() as progress:
            found = audit(snapshot, replay=Machine(progress=progress, **given), **settings)
    else:
        found = audit(snapshot, **settings)
    if as_json:
        write_json(_as_json(found))
    else:
        findings.show(found, expected=settings["expect"] is not None)
    sys.exit(found.exit_code)


def _as_json(found: Audit) -> dict[str, Any]:
    hashes = found.hashes
    signatures = [{**asdict(sig), "file": str(sig.file)} for sig in found.signatures or ()]
    depths = {
        "seeds": found.seeds,
        "recheck": found.recheck or found.opinions,
        "replay": found.replay,
    }
    return {
        "snapshot": hashes.id,
        "path": str(hashes.path.absolute()),
        "verified": found.exit_code == 0,
        "files": len(hashes.hashes),
        "problems": [asdict(problem) for problem in hashes.problems],
        "withheld": hashes.withheld,
        "replies": [reply.id for reply in hashes.replies],
        "signatures": None if found.signatures is None else signatures,
        "receipts": found.receipts and [asdict(receipt) for receipt in found.receipts],
        **{name: depth and asdict(depth) for name, depth in depths.items()},
        "meaning": {
            name: dict(
                zip(("proves", "does_not_prove"), findings.meaning(found, name), strict=True)
            )
            for name in findings.MEANING
            if getattr(found, name) is not None
        },
    }
