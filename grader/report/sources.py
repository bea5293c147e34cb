"""What a report is made from: snapshots that have verified, sorted by kind."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from worldseal.grader.audit import verify
from worldseal.grader.audit.opinions import KIND as OPINIONS
from worldseal.grader.audit.opinions import read_opinions
from worldseal.grader.errors import UsageError
from worldseal.grader.records import read_grading
from worldseal.grader.report import replies
from worldseal.grader.report.replies import Reply
from worldseal.grader.results import Grading
from worldseal.snapshots import Snapshot, default_store


@dataclass
class Sources:
    """Each list is in the order given, and has no snapshot twice."""

    gradings: list[Grading] = field(default_factory=list)
    opinions: list[dict[str, Any]] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)


def gather(names: Iterable[str | Path], store: str | Path | None = None) -> Sources:
    """Verify and read these snapshots, and the replies to them in the store or beside them.

    Raises SnapshotError if any does not verify.
    """
    opened: dict[str, Snapshot] = {}
    for snapshot in (Snapshot(verify(name, store=store)) for name in names):
        if opened.setdefault(snapshot.id, snapshot).withheld != snapshot.withheld:
            raise UsageError(
                f"{opened[snapshot.id].path} and {snapshot.path} disclose different parts of one "
                "snapshot; give one of them"
            )
    sources, found = Sources(), dict[str, Reply]()
    for snapshot in opened.values():
        kind = snapshot.header.get("kind")
        if kind == "grading":
            sources.gradings.append(read_grading(snapshot))
        elif kind == OPINIONS:
            sources.opinions.append(read_opinions(snapshot))
        elif kind == replies.KIND:
            found[snapshot.id] = reply = replies.read_reply(snapshot)
            if reply.parent not in opened:
                raise UsageError(
                    f"{snapshot.path} is a reply; give the snapshot {reply.parent} too"
                )
        else:
            raise UsageError(f"{snapshot.path} is of the kind {kind!r:.40}, which has no report")
    home = default_store() if store is None else Path(store)
    found |= {reply.snapshot: reply for reply in replies.find_replies(sources.gradings, home)}
    sources.replies = list(found.values())
    return sources
