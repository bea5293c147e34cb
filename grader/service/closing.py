"""`round close`: grade each party's last uploads on the hidden seeds, then seal and sign.

Every step can be repeated, so a close that was interrupted is finished by running it again.
"""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from worldseal.grader.engine.events import Event, TrialFinished
from worldseal.grader.engine.grader import Grader
from worldseal.grader.engine.journal import TrialJournal
from worldseal.grader.engine.progress import BatchProgress
from worldseal.grader.engine.sealing import GradingDraft
from worldseal.grader.errors import UsageError
from worldseal.grader.pipeline import NamedTrial, grade_and_seal
from worldseal.grader.records import read_grading
from worldseal.grader.results import Grading
from worldseal.grader.service.receipts import SEALED_AS, Receipt
from worldseal.grader.service.rounds import Round, now
from worldseal.grader.service.uploads import COUNTS
from worldseal.sandbox.errors import InfrastructureError
from worldseal.snapshots import Snapshot, canonical, layout, signatures

_JOURNAL = "unsealed-trials"


def close_round(
    round_: Round,
    *,
    seal_faults: bool = False,
    progress: Callable[[str], None] = lambda _: None,
    **options: Any,
) -> Grading:
    """Close the round, and return its one snapshot's results. The `options` are a Grader's.

    Unless `seal_faults`, a trial that we fail to run raises InfrastructureError, and nothing is
    sealed. The round then stays closed to uploads, and what was graded is kept for the next try.
    """
    with round_.exclusive("close"):
        if snapshot_id := round_.snapshot_id():
            return read_grading(Snapshot(round_.store / snapshot_id))
        if folder := _sealed_before_a_crash(round_):
            grading = read_grading(Snapshot(folder))
        else:
            grading = _grade(round_, seal_faults, progress, options)
        signature = signatures.sign(grading.files, round_.key).read_text()
        with round_.database.transaction() as connection:
            connection.execute(
                "UPDATE round SET snapshot = ?, signature = ?", (grading.snapshot, signature)
            )
            connection.executemany(
                "UPDATE uploads SET final_status = ? WHERE id = ?",
                ((row.status, Receipt.upload_in(row.source)) for row in grading.results),
            )
        shutil.rmtree(round_.folder / _JOURNAL, ignore_errors=True)
        return grading


def _sealed_before_a_crash(round_: Round) -> Path | None:
    """The snapshot of a close that was killed before it could record the id."""
    for file in round_.store.glob(f"*/{layout.HEADER}"):
        header = json.loads(file.read_bytes())
        if header["seed_commitment"] == round_.settings.commitment and not header["parent"]:
            return file.parent
    return None


def _grade(
    round_: Round, seal_faults: bool, say: Callable[[str], None], options: dict[str, Any]
) -> Grading:
    progress = BatchProgress(say, 0)  # for notices, until the trials are known
    unfinished: list[str] = []

    def on_event(event: Event) -> None:
        progress(event)
        if isinstance(event, TrialFinished) and event.result.verdict.is_lost:
            unfinished.append(event.request.label)

    def before_sealing(draft: GradingDraft) -> None:
        if unfinished and not seal_faults:
            raise InfrastructureError(
                f"trials that the grader failed to run: {len(unfinished)}, so nothing was sealed. "
                "Mend the cause and close the round again, which runs only those; --seal-faults "
                "seals them as not run"
            )
        for entry, name in enumerate(dict.fromkeys(trial.name for trial in trials)):
            draft.add_entry_files(entry, {SEALED_AS: _receipts_of(round_, name)})

    # An attempt marked as `reused` would tell a party that another sent the same file.
    journal = TrialJournal(round_.folder / _JOURNAL, as_first_run=True)
    with Grader(
        round_.pack, store=round_.store, fresh=True, on_event=on_event, journal=journal, **options
    ) as grader:
        _stop_uploads(round_)  # for good, so only once the options have been accepted
        trials = _final_trials(round_)
        progress = BatchProgress(say, len(trials))
        asked = {"test": None, "task_ids": round_.settings.task_ids}
        return grade_and_seal(grader, trials, asked, None, round_.seeds, say, before_sealing)


def _stop_uploads(round_: Round) -> None:
    with round_.database.transaction() as connection:
        if not connection.execute("SELECT 1 FROM uploads LIMIT 1").fetchall():
            raise UsageError("nobody has uploaded anything, so there is nothing to seal")
        connection.execute("UPDATE round SET closed_at = coalesce(closed_at, ?)", (now(),))


def _final_trials(round_: Round) -> list[NamedTrial]:
    """Each party's last upload for each task and instance, on every hidden page seed."""
    query = f"SELECT party, receipt FROM uploads u WHERE {COUNTS}"
    last = [(p, Receipt.model_validate_json(text)) for p, text in round_.database.rows(query)]
    places = {task: place for place, task in enumerate(round_.tasks)}
    last.sort(key=lambda pair: (pair[0], places[pair[1].task], pair[1].instance))
    for _, receipt in last:
        round_.files.read(receipt.file)  # damage to our copy must not become the party's verdict
    return [
        NamedTrial(
            name=receipt.party,
            task=receipt.task,
            data=round_.files.path(receipt.file),
            seed=page_seed,
            task_seed=round_.instance(receipt.task, receipt.instance).seed,
            source=receipt.source,
        )
        for _, receipt in last
        for page_seed in round_.seeds.page_seeds or ()
    ]


def _receipts_of(round_: Round, name: str) -> bytes:
    query = """SELECT receipt FROM uploads
        WHERE party = (SELECT id FROM parties WHERE name = ?) ORDER BY number"""
    return canonical([json.loads(row["receipt"]) for row in round_.database.rows(query, name)])
