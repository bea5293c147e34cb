"""A panel's sitting: a graded snapshot in, a snapshot of opinions out."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from worldseal.grader.audit import verify
from worldseal.grader.judges import scoring
from worldseal.grader.judges.asking import Clerk
from worldseal.grader.judges.docket import Docket, dockets, stated_rubric
from worldseal.grader.judges.panel import Panel, read_panel
from worldseal.grader.judges.records import Judgment, Proceedings, Rating
from worldseal.grader.judges.sealing import Sitting, header_for, seal
from worldseal.grader.judges.witnesses import Hearing
from worldseal.grader.lanes import Journal, Switchboard, journal_path, read_keys
from worldseal.snapshots import Snapshot, default_store
from worldseal.snapshots.destination import refuse_sealed

_HEARINGS_AT_ONCE = 8
_PROGRESS_LINES = 20
_HINTS = {
    "context-window": "; lower batch_size, frames or max_source_chars",
    "refused-request": "; if it takes no pictures, give it `vision: false`",
}


def judge(
    snapshot: str | Path,
    panel: str | Path,
    *,
    pack: str | None = None,
    store: str | Path | None = None,
    fresh: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> list[dict[str, Any]]:
    """Have the panel in this file judge a graded snapshot, and seal its opinions on each pack.

    Returns each new snapshot's opinions. Replies are kept in a journal in the store, so after a
    KeyboardInterrupt, a kill or a transport fault the same call asks only for the rest, unless
    `fresh`. Raises UsageError or PackError before anything is asked.
    """
    file, home = Path(panel), default_store() if store is None else Path(store)
    refuse_sealed(home)
    stated = read_panel(file)
    graded = Snapshot(verify(snapshot, store=home))
    work = dockets(graded, stated, stated_rubric(stated, file.parent), pack)
    job = journal_path(home, "judge", f"{graded.id} {file.resolve()}")
    sealed = []
    with (
        Journal(job, fresh=fresh) as journal,
        Switchboard(journal, read_keys(file.parent), progress) as board,
        closing(Clerk(stated, board)) as clerk,
        ThreadPoolExecutor(_HEARINGS_AT_ONCE) as hearings,
    ):
        try:
            for docket in work:
                held = _hear(docket, stated, clerk, hearings, progress)
                sitting = Sitting(header_for(docket), stated, docket.rubric_file, held)
                sealed.append(seal(sitting, home))
                _tell_of_faults(held, progress)
        except BaseException:
            board.drain()
            raise
    if clerk.recalled:
        progress(f"{len(clerk.recalled)} replies came from the journal; --fresh asks anew")
    return sealed


def _hear(
    docket: Docket,
    panel: Panel,
    clerk: Clerk,
    pool: ThreadPoolExecutor,
    progress: Callable[[str], None],
) -> Proceedings:
    rubric, batches = docket.rubric, list(scoring.batches(docket, panel))
    witnessed = docket.exhibits if rubric.items and panel.witnesses else ()
    hearings = [Hearing(exhibit, rubric, panel, clerk) for exhibit in witnessed]
    plan = f"{len(batches)} batches to score" + f", {len(hearings)} to witness" * bool(hearings)
    progress(f"{len(docket.exhibits)} contenders; rubric of {docket.rubric_file.origin}; {plan}")
    scores = [clerk.put(batch.judge, partial(batch.question, rubric)) for batch in batches]
    testimonies = [pool.submit(hearing.hold) for hearing in hearings]
    everything: list[Future[Any]] = [*scores, *testimonies]
    for done, future in enumerate(as_completed(everything), 1):
        future.result()
        if (len(everything) - done) % -(-len(everything) // _PROGRESS_LINES) == 0:
            progress(f"{done} of {len(everything)} done")

    given = [*(future.result() for future in scores), *(j for h in hearings for j in h.judgments)]
    judgments = {f"judgment-{number:05}.json": one for number, one in enumerate(given, 1)}
    ratings: dict[object, list[Rating]] = {exhibit: [] for exhibit in docket.exhibits}
    for batch, (file, judgment) in zip(batches, judgments.items(), strict=False):
        for exhibit, rating in batch.ratings(judgment, file):
            ratings[exhibit].append(rating)
    return Proceedings(
        rubric=rubric,
        judges=tuple(one.seat() for one in panel.judges),
        contenders=tuple(
            one.contender.model_copy(update={"ratings": tuple(ratings[one])})
            for one in docket.exhibits
        ),
        skipped=docket.skipped,
        witnesses=tuple(future.result() for future in testimonies),
        judgments=judgments,
    )


def _tell_of_faults(held: Proceedings, progress: Callable[[str], None]) -> None:
    for seat in held.judges:
        own: list[Judgment] = [one for one in held.judgments.values() if one.judge == seat.name]
        for cause, told in (("malformed", "no usable reply"), ("transport", "no reply")):
            if lost := [one for one in own if one.missing == cause]:
                why = str(lost[0].turns[-1].flaw)
                hint = next((hint for kind, hint in _HINTS.items() if why.startswith(kind)), "")
                progress(f"{seat.name}: {told} to {len(lost)} of {len(own)} ({why}){hint}")
