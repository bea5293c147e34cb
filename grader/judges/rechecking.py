"""Checks that sealed opinions follow from the sealed replies, without asking a judge."""

from collections.abc import Iterator

from worldseal.grader.audit.opinions import BOARD
from worldseal.grader.judges.board import board_of
from worldseal.grader.judges.records import JudgingRecord
from worldseal.grader.judges.replies import MalformedReply, read_scores
from worldseal.grader.judges.sealing import entries_of, unseal
from worldseal.snapshots import Snapshot, SnapshotError, canonical


def recheck(snapshot: Snapshot) -> list[str]:
    """Lists each rating that differs from its raw reply, or each file that differs when recomputed.

    Quotes are not tested again, since the sources are in the graded snapshot.
    """
    record = unseal(snapshot).record
    try:
        if problems := list(_ratings(record)):
            return problems
        sealed = snapshot.json(BOARD)
        expected = {BOARD: board_of(record) | {"sealed_at": sealed["sealed_at"]}}
        expected |= {f"entries/{n}/entry.json": entry for n, entry in entries_of(record).items()}
        return [
            f"{path} does not follow from the ratings"
            for path, value in expected.items()
            if canonical(value) != snapshot.read(path)
        ]
    except (LookupError, TypeError, ValueError) as error:
        raise SnapshotError(f"{snapshot.path} verifies but its opinions are malformed") from error


def _ratings(record: JudgingRecord) -> Iterator[str]:
    replied = {}
    for file, judgment in record.judgments.items():
        if judgment.kind == "scores":
            labels = [str(shown.label) for shown in judgment.contenders]
            try:
                answer = read_scores(judgment.turns[-1].reply or "", labels, record.dimensions)
            except MalformedReply:
                answer = {}
            for label, shown in zip(labels, judgment.contenders, strict=True):
                scores = answer.get(label, {}).get("scores")
                replied[file, label] = (judgment.judge, shown.trial, scores)
    for contender in record.contenders:
        for rating in contender.ratings:
            if replied.pop((rating.judgment, rating.label), ()) != (
                rating.judge,
                contender.trial,
                rating.scores,
            ):
                yield f"a rating of {contender.submission} is not what {rating.judgment} replied"
    yield from (f"what {file} replied of {label} is in no entry" for file, label in replied)
