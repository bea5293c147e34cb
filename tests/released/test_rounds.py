"""Every schema of a round's folder opens, and goes on, in every later release.

Each `round-schema-N.tar.xz` holds an `open` round that was killed with an upload done, one running
and one queued, a `sealed` round, and `parties.json` with the tokens and receipts. It never changes.
Its keys and tokens guard nothing. `python -m tests.released.test_rounds` makes that of a new schema.
"""

import json
import tarfile
import tempfile
from pathlib import Path

import pytest

from tests.support.forgery import run_json
from tests.support.service import close, new_round, problem, right, serving, wrong
from worldseal.grader.service import parties, uploads
from worldseal.grader.service.database import SCHEMA_STEPS
from worldseal.grader.service.rounds import Round

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", ["open", "sealed"])
@pytest.mark.parametrize("schema", range(1, len(SCHEMA_STEPS) + 1))
def test_an_earlier_round_goes_on_to_a_verified_disclosure(schema, name, tmp_path):
    with tarfile.open(HERE / f"round-schema-{schema}.tar.xz") as archive:
        archive.extractall(tmp_path)
    kept, round_ = json.loads((tmp_path / "parties.json").read_text())[name], Round(tmp_path / name)
    round_.tokens = kept["tokens"]
    assert round_.state() == name
    with serving(round_) as client:
        alpha = client("alpha")
        assert problem(client("revoked").get("/v1/tasks")) == 401
        found = [alpha.graded(upload) for upload in alpha.uploads()]
        assert [upload["receipt"] for upload in found] == kept["receipts"]
        assert [u["result"]["status"] for u in found] == ["rejected", "accepted", "accepted"]
        assert "Expected" in alpha.get(f"/submissions/{found[0]['id']}/").text
        assert alpha.send_file(right()).status_code == {"open": 202, "sealed": 409}[name]
        code, grading = close(round_)
        (tmp_path / "part.tar").write_bytes(alpha.get("/v1/disclosure").content)
    assert code == 0 and kept["snapshot"] in (None, grading["snapshot"])

    options = ["--expect", grading["snapshot"]]
    for receipt in kept["receipts"]:
        (file := tmp_path / receipt["upload"]).write_text(json.dumps(receipt))
        options += ["--receipt", file]
    assert run_json("verify", tmp_path / "part.tar", *options)[0] == 0
    assert run_json("verify", grading["path"], "--signers", round_.folder / "signers")[0] == 0


def make(folder):
    round_ = new_round(folder, "alpha", "revoked")
    parties.revoke(round_, "revoked")
    with serving(round_) as client:
        client("alpha").graded(client("alpha").upload(wrong(), key="first", name="first.json"))
    alpha = parties.party_with(round_, round_.tokens["alpha"])
    for task in round_.tasks:
        uploads.accept(round_, alpha, task, 1, right(task))
    with round_.database.transaction() as connection:
        connection.execute("UPDATE uploads SET state = 'running' WHERE number = 2")
    return {
        "tokens": round_.tokens,
        "receipts": [json.loads(upload.receipt) for upload in uploads.after(round_, alpha)],
        "snapshot": close(round_)[1]["snapshot"] if folder.name == "sealed" else None,
    }


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        tarfile.open(HERE / f"round-schema-{len(SCHEMA_STEPS)}.tar.xz", "x:xz") as made,
    ):
        rounds = {name: make(Path(scratch, name)) for name in ("open", "sealed")}
        Path(scratch, "parties.json").write_text(json.dumps(rounds))
        for path in sorted(Path(scratch).iterdir()):
            made.add(path, path.name)
