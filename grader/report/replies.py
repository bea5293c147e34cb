"""The right of reply. Each is a snapshot of its own, which names the grading that it answers."""

import contextlib
import json
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field

from worldseal.grader.audit import graded, open_snapshot
from worldseal.grader.errors import UsageError
from worldseal.grader.records import read_board, read_grading
from worldseal.grader.report.text import UNPRINTABLE
from worldseal.grader.results import Grading
from worldseal.grader.text import read_text
from worldseal.sandbox.base import Model
from worldseal.snapshots import Draft, Snapshot, SnapshotError, canonical, default_store, digest
from worldseal.snapshots.destination import refuse_sealed
from worldseal.snapshots.layout import ATTACHED_REPLIES, ENTRY, HEADER
from worldseal.snapshots.manifest import HASH

KIND = "reply"
MAX_WORDS = 100
MAX_CHARACTERS = 2000

_MAX_AUTHOR = 120
_MAX_FILE_BYTES = 1 << 16


class SealedReply(Model):
    """`entry.json` in a reply. Of a `declined` statement, only the hash is kept.

    `number` counts the replies to one entry, so that no clock decides which is the latest.
    `tasks` are those that it disputes; with none, it concerns them all.
    """

    name: str
    number: int
    sealed_at: str
    author: str | None = None
    statement: str | None = None
    declined: bool = False
    declined_digest: str | None = None
    note: str | None = None
    tasks: tuple[str, ...] = Field(default=(), exclude_if=lambda tasks: not tasks)


class Reply(SealedReply):
    """A reply, with its own snapshot's id and folder, and the grading's id."""

    snapshot: str
    path: str
    parent: str


@dataclass(frozen=True)
class Thread:
    """What an entry's row shows: the latest statement or refusal, and the latest note."""

    said: Reply | None
    noted: Reply | None

    def on(self, task: str) -> "Thread":
        """The part that concerns this task's trials."""
        replies = (self.said, self.noted)
        return Thread(*(r if r and task in (r.tasks or (task,)) else None for r in replies))


def seal_reply(
    snapshot: str | Path,
    entry: str,
    *,
    statement: str | None = None,
    author: str | None = None,
    note: str | None = None,
    decline: bool = False,
    tasks: Sequence[str] = (),
    store: str | Path | None = None,
) -> Reply:
    """Seal an entry's statement, the operator's note, or the refusal of a statement.

    `decline` refuses the statement given with it, or else the entry's latest. `tasks` are those
    on whose trials it is shown, by default all. Raises UsageError.
    """
    statement, note = _within_limits("statement", statement), _within_limits("note", note)
    author = " ".join((_within_limits("author's name", author) or "").split()) or None
    if not (statement or note or decline):
        raise UsageError("give a statement (--text or --file), a --note, or --decline")
    if statement and not decline and not author:
        raise UsageError("a statement is attributed, so say with --author whose it is")
    if author and not (statement or decline):
        raise UsageError("--author goes with a statement; a note is always the operator's")
    if author and len(author) > _MAX_AUTHOR:
        raise UsageError(f"the author's name is longer than {_MAX_AUTHOR} characters")

    grading = open_snapshot(snapshot, store=store)
    parties = entries_of(grading)
    name = entry if entry in parties else unicodedata.normalize("NFC", entry)
    if name not in parties:
        known = ", ".join(list(parties)[:30]) or "none that is not withheld"
        raise UsageError(f"the snapshot has no entry named {entry}; it has {known}")
    board = read_board(grading.files)
    graded_tasks = {row.task for row in (board.rows if board else grading.results)}
    if unknown := set(tasks) - graded_tasks:
        known = ", ".join(sorted(graded_tasks)[:30])
        raise UsageError(f"the snapshot has no task {min(unknown)}; it has {known}")
    home = default_store() if store is None else Path(store)
    refuse_sealed(home)
    earlier = [reply for reply in find_replies([grading], home) if reply.name == name]
    if decline and not statement and (last := thread(earlier).said):
        statement, author = last.statement, author or last.author
    sealed = SealedReply(
        name=name,
        number=1 + max((reply.number for reply in earlier), default=0),
        sealed_at=datetime.now(UTC).isoformat(timespec="seconds"),
        author=author,
        statement=None if decline else statement,
        declined=decline,
        declined_digest=digest(statement.encode()) if decline and statement else None,
        note=note,
        tasks=tuple(dict.fromkeys(tasks)),
    )
    inherited = {key: grading.header.get(key) for key in ("verifier", "packs")}
    header = {**inherited, "kind": KIND, "parent": grading.snapshot, "seed_commitment": None}
    with Draft(home) as draft:
        draft.add_entry(parties[name], {ENTRY: canonical(sealed.model_dump())})
        return read_reply(Snapshot(draft.seal(header, {}, {})))


def read_statement(file: Path) -> str:
    """The text of a file, however it was saved. Raises UsageError."""
    return read_text(file, "statement", _MAX_FILE_BYTES)


def read_reply(snapshot: Snapshot) -> Reply:
    """The reply in a snapshot of that kind. The limits hold for one sealed elsewhere too."""
    try:
        (sealed,) = snapshot.entry_records().values()
        place = {"snapshot": snapshot.id, "path": str(snapshot.path.absolute())}
        reply = Reply(**sealed, **place, parent=snapshot.header["parent"])
        _within_limits("statement", reply.statement)
        _within_limits("note", reply.note)
    except (ValueError, LookupError, TypeError, UsageError) as error:
        raise SnapshotError(f"{snapshot.path} verifies but does not hold a reply") from error
    return reply


def find_replies(gradings: Sequence[Grading], store: Path) -> Iterator[Reply]:
    """The replies to these gradings in the store, beside the gradings, and in their archives.

    One that is damaged raises: to pass over it could bring back a statement that was declined.
    """
    return map(read_reply, _reply_snapshots(gradings, store))


def standing_replies(snapshot: Snapshot, store: Path | None) -> list[Snapshot]:
    """The replies that a report on this copy shows. A declined statement is in none of them."""
    grading = read_grading(graded(snapshot))
    found = {reply.id: reply for reply in _reply_snapshots([grading], store or default_store())}
    replies, standing = list(map(read_reply, found.values())), set()
    declined = {reply.declined_digest for reply in replies}
    for name in entries_of(grading):
        shown = thread(reply for reply in replies if reply.name == name)
        for reply in filter(None, (shown.said, shown.noted)):
            if not (reply.statement and digest(reply.statement.encode()) in declined):
                standing.add(reply.snapshot)
    return [found[reply] for reply in sorted(standing)]


def _reply_snapshots(gradings: Sequence[Grading], store: Path) -> Iterator[Snapshot]:
    for grading in gradings:
        yield from grading.files.carried_replies
    parents = [grading.snapshot for grading in gradings]
    homes = {store.resolve(), *(grading.path.resolve().parent for grading in gradings)}
    homes |= {Path(f"{grading.path.resolve()}{ATTACHED_REPLIES}") for grading in gradings}
    for file in sorted(file for home in homes for file in home.glob(f"*/{HEADER}")):
        answers = False
        with contextlib.suppress(OSError, ValueError, AttributeError, RecursionError):
            if HASH.fullmatch(file.parent.name) and file.is_file():
                with file.open("rb") as stream:
                    header = json.loads(stream.read(_MAX_FILE_BYTES))
                answers = header.get("kind") == KIND and header.get("parent") in parents
        if answers:
            yield Snapshot(file.parent)


def thread(replies: Iterable[Reply]) -> Thread:
    """What stands, of the replies to one entry. A declined statement stays so if sent again."""
    latest = sorted(replies, key=lambda r: (r.number, r.sealed_at, r.declined), reverse=True)
    refusals = {reply.declined_digest: reply for reply in latest if reply.declined}
    said = next((reply for reply in latest if reply.statement or reply.declined), None)
    if said and said.statement:
        said = refusals.get(digest(said.statement.encode()), said)
    return Thread(said, next((reply for reply in latest if reply.note), None))


def entries_of(grading: Grading) -> dict[str, int]:
    """The number of each entry that is disclosed, by its own part or by the board."""
    listed = board.rows if (board := read_board(grading.files)) else []
    return {row.submission: row.entry for row in listed} | {
        row.submission: row.entry for row in grading.results
    }


def _within_limits(what: str, text: str | None) -> str | None:
    if text is None:
        return None
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    if not text:
        raise UsageError(f"the {what} is empty")
    if (words := len(text.split())) > MAX_WORDS:
        raise UsageError(f"the {what} has {words} words, and the limit is {MAX_WORDS}")
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"the {what} has {len(text)} characters; the limit is {MAX_CHARACTERS}")
    if found := UNPRINTABLE.search(text):
        raise UsageError(
            f"the {what} holds U+{ord(found[0]):04X}, which cannot be shown; remove it"
        )
    return text
