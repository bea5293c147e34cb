"""What a party gets of a sealed round."""

import json
import tempfile
from pathlib import Path

from worldseal.grader.audit.disclose import disclose
from worldseal.grader.service import uploads
from worldseal.grader.service.errors import Refusal
from worldseal.grader.service.parties import Party
from worldseal.grader.service.rounds import Round
from worldseal.snapshots.copies import write_archive
from worldseal.snapshots.layout import HEADER


def require_sealed(round_: Round) -> str:
    """The snapshot's id. Raises Refusal until there is one."""
    if (snapshot_id := round_.snapshot_id()) is None:
        raise Refusal(409, "the round is not sealed yet; ask again after the close")
    return snapshot_id


def archive_for(round_: Round, party: Party) -> Path:
    """A tar of the party's own part, made when it is first asked for.

    A party that uploaded nothing has no entry, and gets the public header alone.
    """
    snapshot = round_.store / require_sealed(round_)
    archive = round_.scratch / f"disclosure-{party.id}.tar"
    if not archive.is_file():
        names = [party.name] if uploads.counting(round_, party) else []
        with tempfile.TemporaryDirectory(dir=round_.scratch) as work:
            rules = bool(names) and _may_disclose_rules(round_, snapshot)
            part = disclose(
                snapshot, Path(work, "part"), only=names, rules=rules, reveal_seeds=True
            )
            write_archive(part, archive)
    return archive


def signature_of(round_: Round) -> str:
    """The round key's signature of the snapshot, which holds for every part of it."""
    require_sealed(round_)
    return str(round_.database.rows("SELECT signature FROM round")[0][0])


def _may_disclose_rules(round_: Round, snapshot: Path) -> bool:
    """The rules hold a plan's gold, which is as good as its solution."""
    if round_.pack.plans:
        return False
    return "rules" in json.loads((snapshot / HEADER).read_bytes())
