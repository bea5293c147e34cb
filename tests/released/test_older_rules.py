"""Trials that the first release decided by rules that have since changed still recheck."""

import shutil
from pathlib import Path

import pytest

from tests.released import observe
from tests.support import ROOT
from worldseal.checks.base import CheckResult
from worldseal.grader import Grader, open_snapshot, verdict, verifier
from worldseal.grader.audit.recheck import recheck
from worldseal.grader.engine.trial import TrialRequest, TrialResult
from worldseal.grader.records import TrialFiles
from worldseal.packs import load_pack


def accepted_trial(name):
    grading = open_snapshot(observe.snapshots()[name])
    trial = next(t for row in grading.results for t in row.trials if t.status == "accepted")
    return TrialFiles.sealed(grading.files, trial.folder)


def seal_with_roles_by_id(pack, trial, data, store, as_older):
    """Seal `data` with this trial's evidence, as the first release would have decided it."""

    def labelled(use, result):
        return CheckResult(id=use.id, required=use.required, **result.model_dump())

    with pytest.MonkeyPatch.context() as patch, Grader(pack, store=store) as grader:
        patch.setattr(verdict, "_labelled", labelled)
        if as_older:
            patch.setattr(verifier, "identity", lambda: {"version": "0.1.0", "digest": "0" * 64})
        instance = pack.pose(trial.subject.task, trial.subject.task_seed)
        decided = verdict.decide(instance.task, trial.evidence)
        request = TrialRequest(pack, instance, data)
        files = request.files(decided, trial.subject.environment, trial.evidence)
        return grader.seal({"old": [TrialResult(files)]})


@pytest.mark.parametrize(("as_older", "result"), [(True, "confirmed"), (False, "different")])
def test_a_general_check_that_a_pack_of_specs_renamed(as_older, result, sealed, tmp_path):
    manifest = Path(shutil.copytree(ROOT / "packs/scenes", tmp_path / "pack"), "pack.toml")
    manifest.write_text(manifest.read_text().replace('id = "loads"', 'id = "runs", use = "loads"'))
    trial = accepted_trial("scenespecs")
    grading = seal_with_roles_by_id(
        load_pack(manifest), trial, trial.submission, tmp_path / "store", as_older
    )
    assert "runs" in grading.results[0].trials[0].score.parts
    assert recheck(grading.files).result == result


@pytest.mark.parametrize(("as_older", "result"), [(True, "confirmed"), (False, "different")])
def test_a_page_in_utf_16_with_no_byte_order_mark(as_older, result, sealed, tmp_path):
    trial = accepted_trial("pages")
    data = trial.submission.decode().encode("utf-16-le")
    grading = seal_with_roles_by_id(load_pack("basic"), trial, data, tmp_path / "store", as_older)
    assert recheck(grading.files).result == result
