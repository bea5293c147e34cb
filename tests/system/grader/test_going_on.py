"""`grade` keeps its finished trials when it is killed, and `regrade` reuses evidence."""

import json
import shutil
import signal
import subprocess

import pytest

from tests.support import MOVING, QUICK, WORLDSEAL, in_process
from worldseal.grader import grade


def trials(output):
    return {row["submission"]: row["trials"][0] for row in json.loads(output)["results"]}


@pytest.mark.parametrize(
    "ending", [signal.SIGKILL, pytest.param(signal.SIGHUP, marks=pytest.mark.sweep)]
)
def test_a_second_start_runs_only_the_rest(ending, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.html").write_text(f"{MOVING}<!-- {name} -->")
    store = tmp_path / "store"
    command = ["grade", tmp_path, "--pack", QUICK, "--sandbox", "bubblewrap", "--jobs", "1"]
    command += ["--store", store, "--json"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    heeding = ["env", "--default-signal=HUP"]  # the tests may run under nohup
    with subprocess.Popen([*heeding, WORLDSEAL, *command], **pipes) as first:
        assert any(line.startswith("[1/2] a: accepted") for line in first.stderr)
        first.send_signal(ending)
        first.stderr.read()
    second = in_process(*command)
    a, b = trials(second.stdout).values()
    assert (a["attempts"][-1]["reused"], b["attempts"][-1]["reused"]) == (a["id"], None)
    assert second.returncode == 0
    assert not [*store.glob(".*"), *tmp_path.glob(".*")]


def test_regrade_runs_a_page_again_only_if_it_must(tmp_path, few_canaries):
    (tmp_path / "a.html").write_text(MOVING)
    pack = shutil.copytree(QUICK, tmp_path / "pack")
    old = grade(tmp_path / "a.html", pack=pack, sandbox="bubblewrap", store=tmp_path / "first")
    baseline = shutil.move(old.path, tmp_path / "baseline")

    def regraded(was, now):
        (pack / "pack.toml").write_text((pack / "pack.toml").read_text().replace(was, now))
        done = in_process("regrade", baseline, "--pack", pack, "--sandbox", "bubblewrap", "--json")
        return trials(done.stdout)["a"]

    stricter = regraded('"frame-difference"', '"frame-difference", with = { min_share = 0.9 }')
    assert stricter["attempts"][-1]["reused"] == old.results[0].trials[0].id
    assert stricter["status"] == "rejected"
    assert regraded("horizon_s = 4", "horizon_s = 3")["attempts"][-1]["reused"] is None
