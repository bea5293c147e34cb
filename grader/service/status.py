"""`round status`: the operator's view of a round."""

from typing import Any

from worldseal.grader.service.rounds import SIGNERS, Round
from worldseal.grader.service.uploads import COUNTS

TALLIES = ("uploads", "queued", "running", "done", "delayed", "counting", "accepted")
_PARTIES = f"""SELECT name, token_hash IS NULL AS revoked,
        count(u.id) AS uploads,
        count(*) FILTER (WHERE state = 'queued') AS queued,
        count(*) FILTER (WHERE state = 'running') AS running,
        count(*) FILTER (WHERE state = 'done') AS done,
        count(delay) AS delayed,
        count(*) FILTER (WHERE {COUNTS}) AS counting,
        count(*) FILTER (WHERE {COUNTS} AND status = 'accepted') AS accepted
    FROM parties p LEFT JOIN uploads u ON u.party = p.id LEFT JOIN results ON upload = u.id
    GROUP BY p.id ORDER BY p.id"""


def round_status(round_: Round) -> dict[str, Any]:
    """Its settings and state, and a tally of each party's uploads. It holds no secret."""
    settings, snapshot = round_.settings, round_.snapshot_id()
    parties = [{**row, "revoked": bool(row["revoked"])} for row in round_.database.rows(_PARTIES)]
    return {
        "round": settings.id,
        "state": round_.state(),
        "pack": round_.pack.identity(),
        "tasks": {task: len(instances) for task, instances in round_.tasks.items()},
        **settings.model_dump(mode="json", exclude={"id", "pack_file", "split", "task_ids"}),
        "signers": str(round_.folder / SIGNERS),
        "snapshot": snapshot,
        "path": snapshot and str(round_.store / snapshot),
        "parties": parties,
        "totals": {name: sum(party[name] for party in parties) for name in TALLIES},
    }


def uploads_by_state(round_: Round) -> dict[str, int]:
    """How many uploads are in each state."""
    rows = round_.database.rows("SELECT state, count(*) FROM uploads GROUP BY state")
    return {"queued": 0, "running": 0, "done": 0} | dict(map(tuple, rows))
