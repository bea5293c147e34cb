"""Has a panel judge a graded snapshot, and seals its opinions as a new snapshot."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from worldseal.grader.audit import verify
from worldseal.grader.judges import scoring
from worldseal.grader.judges.client import JudgeClient
from worldseal.grader.judges.inputs import JudgingInput, judging_inputs, stated_rubric
from worldseal.grader.judges.panel import Panel, read_panel
from worldseal.grader.judges.records import JudgingRecord, Judgment, Rating
from worldseal.grader.judges.sealing import OpinionsContent, header_for, seal
from worldseal.grader.judges.witnesses import WitnessReview
from worldseal.grader.lanes import Journal, ModelClients, journal_path, read_keys
from worldseal.snapshots import Snapshot, default_store
from worldseal.snapshots.destination import refuse_sealed

_REVIEWS_AT_ONCE = 8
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
    config = read_panel(file)
    graded = Snapshot(verify(snapshot, store=home))
    work = judging_inputs(graded, config, stated_rubric(config, file.parent), pack)
    job = journal_path(home, "judge", f"{graded.id} {file.resolve()}")
    sealed = []
    with (
        Journal(job, fresh=fresh) as journal,
        ModelClients(journal, read_keys(file.parent), progress) as clients,
        closing(JudgeClient(config, clients)) as client,
        ThreadPoolExecutor(_REVIEWS_AT_ONCE) as reviews,
    ):
        try:
            for judging_input in work:
                record = _ask_panel(judging_input, config, client, reviews, progress)
                content = OpinionsContent(
                    header_for(judging_input), config, judging_input.rubric_file, record
                )
                sealed.append(seal(content, home))
                _report_faults(record, progress)
        except BaseException:
            clients.drain()
            raise
    if client.recalled:
        progress(f"{len(client.recalled)} replies came from the journal; --fresh asks again")
    return sealed


def _ask_panel(
    judging_input: JudgingInput,
    panel: Panel,
    client: JudgeClient,
    pool: ThreadPoolExecutor,
    progress: Callable[[str], None],
) -> JudgingRecord:
    rubric, batches = judging_input.rubric, list(scoring.batches(judging_input, panel))
    witnessed = judging_input.materials if rubric.items and panel.witnesses else ()
    reviews = [WitnessReview(material, rubric, panel, client) for material in witnessed]
    work = f"{len(batches)} batches to score" + f", {len(reviews)} to witness" * bool(reviews)
    origin = judging_input.rubric_file.origin
    progress(f"{len(judging_input.materials)} contenders; rubric of {origin}; {work}")
    scores = [client.submit(batch.judge, partial(batch.question, rubric)) for batch in batches]
    reports = [pool.submit(review.run) for review in reviews]
    everything: list[Future[Any]] = [*scores, *reports]
    for done, future in enumerate(as_completed(everything), 1):
        future.result()
        if (len(everything) - done) % -(-len(everything) // _PROGRESS_LINES) == 0:
            progress(f"{done} of {len(everything)} done")

    given = [*(future.result() for future in scores), *(j for h in reviews for j in h.judgments)]
    judgments = {f"judgment-{number:05}.json": judgment for number, judgment in enumerate(given, 1)}
    ratings: dict[object, list[Rating]] = {material: [] for material in judging_input.materials}
    for batch, (file, judgment) in zip(batches, judgments.items(), strict=False):
        for material, rating in batch.ratings(judgment, file):
            ratings[material].append(rating)
    return JudgingRecord(
        rubric=rubric,
        judges=tuple(member.info() for member in panel.judges),
        contenders=tuple(
            material.contender.model_copy(update={"ratings": tuple(ratings[material])})
            for material in judging_input.materials
        ),
        skipped=judging_input.skipped,
        witnesses=tuple(future.result() for future in reports),
        judgments=judgments,
    )


def _report_faults(record: JudgingRecord, progress: Callable[[str], None]) -> None:
    for info in record.judges:
        asked: list[Judgment] = [
            judgment for judgment in record.judgments.values() if judgment.judge == info.name
        ]
        for cause, summary in (("malformed", "no usable reply"), ("transport", "no reply")):
            if lost := [judgment for judgment in asked if judgment.missing == cause]:
                why = str(lost[0].turns[-1].flaw)
                hint = next((hint for kind, hint in _HINTS.items() if why.startswith(kind)), "")
                progress(f"{info.name}: {summary} to {len(lost)} of {len(asked)} ({why}){hint}")
