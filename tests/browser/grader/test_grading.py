"""The command and the API as their users meet them: names, statuses, faults and exit codes."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import MOVING, QUICK, STILL, canvas_page, results, worldseal
from worldseal.checks.loads import Loads
from worldseal.grader import UsageError, grade, open_snapshot, submissions, verify
from worldseal.grader.engine.runner import ATTEMPTS
from worldseal.grader.kinds import page as page_kind
from worldseal.sandbox.errors import InfrastructureError

FAST = ("--pack", QUICK, "--sandbox", "bubblewrap")


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def test_the_json_follows_the_contract_and_show_repeats_it(tmp_path):
    inputs = write(tmp_path / "inputs", {"good/world.html": MOVING, "more/still.html": STILL})
    done = worldseal("grade", inputs, *FAST, "--json")
    sealed, rows = json.loads(done.stdout), results(done)
    assert done.returncode == 1
    assert {name: row["status"] for name, row in rows.items()} == {
        "good": "accepted",
        "more/still": "rejected",
    }
    assert (rows["good"]["source"], rows["good"]["task"]) == (f"{inputs}/good/world.html", "page")
    first = rows["good"]["trials"][0]
    assert (first["seed"], first["fault"], first["violation"], first["score"]) == (
        "1",
        None,
        None,
        None,
    )
    assert all(
        {"id", "required", "passed", "expected", "actual"} <= c.keys() for c in first["checks"]
    )
    assert "[2/2]" in done.stderr
    assert verify(sealed["path"], expect=sealed["snapshot"]).ok
    assert json.loads(worldseal("show", sealed["snapshot"][:10], "--json").stdout) == sealed
    table = worldseal("show", sealed["path"]).stdout
    assert all(words in table for words in ("FAIL", "expected", "actual", "early-1.png"))
    for file in (tmp_path / sealed["path"] / first["folder"]).glob("*.json"):
        assert str(tmp_path) not in file.read_text()


def test_trial_ids_do_not_depend_on_name_jobs_or_load(tmp_path):
    page = canvas_page("setInterval(() => paint(900 * Math.random()), 30)", "<p>A HUD</p>")
    write(tmp_path, {"a.html": page, "b.html": page})
    options = {"pack": QUICK, "sandbox": "bubblewrap", "seed": 7, "trials": 2}
    calm = grade(tmp_path / "a.html", jobs=1, **options)
    burners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(4)]
    try:
        busy = grade(tmp_path / "b.html", jobs=2, fresh=True, **options)
    finally:
        for burner in burners:
            burner.kill()
            burner.wait()
    ids = [{one.seed: one.id for one in grading.results[0].trials} for grading in (calm, busy)]
    assert ids[0] == ids[1]
    assert ids[0]["7"] != ids[0]["8"]
    assert calm.exit_code == 0


def test_a_page_that_depends_on_its_luck_is_inconclusive(tmp_path):
    write(tmp_path, {"a.html": canvas_page("Math.random() < 0.5 ? animate() : paint(0)")})
    done = worldseal("grade", tmp_path, *FAST, "--trials", 4, "--json")
    assert (done.returncode, results(done)["a"]["status"]) == (1, "inconclusive")


def test_bad_input_gets_one_line_each_and_stops_nothing(tmp_path):
    files = {
        "good.html": MOVING,
        "empty.html": "",
        "spaces.html": "\ufeff \r\n",
        "prose.html": "Sorry, I cannot help with that.",
        "picture.html": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1",
        "huge.html": "<html>",
    }
    write(tmp_path, files)
    os.truncate(tmp_path / "huge.html", 1 << 36)
    os.mkfifo(tmp_path / "pipe.html")
    (tmp_path / "link.html").symlink_to(__file__)
    done = worldseal("grade", tmp_path, tmp_path / "gone.html", *FAST, "--json")
    rows = results(done)
    assert (done.returncode, rows.pop("good")["status"]) == (2, "accepted")
    assert {(row["status"], row["trials"][0]["fault"]) for row in rows.values()} == {
        ("blocked", "submission")
    }
    causes = {
        "empty": "is empty",
        "spaces": "is empty",
        "prose": "no HTML tags",
        "picture": "binary",
        "huge": "16 MB",
        "pipe.html": "not a regular file",
        "link.html": "leads out",
        "gone.html": "no such file",
    }
    for name, cause in causes.items():
        (line,) = (line for line in done.stderr.splitlines() if f"{name}:" in line)
        assert cause in line


@pytest.mark.parametrize(
    "arguments",
    [
        ["gone.html"],
        ["a", "b"],
        ["a", "--trials", "0"],
        ["a", "--pack", "no"],
        ["a", "--task", "no"],
    ],
)
def test_wrong_usage_seals_nothing(arguments, tmp_path):
    write(tmp_path, {"a/x/world.html": MOVING, "b/x/world.html": MOVING})
    done = worldseal("grade", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert not (tmp_path / "default-store").exists()


def test_names(tmp_path):
    files = ["in/m/World.HTML", "in/cafe\u0301 1.htm", ".git/x.html", "notes.txt", "in/._m.html"]
    write(
        tmp_path,
        dict.fromkeys([*files, "sealed/B3SUMS", "sealed/header.json", "sealed/t/a.html"], ""),
    )
    found, problems = submissions.find([tmp_path, tmp_path / "in/m/World.HTML"], page_kind.KIND)
    assert ([one.name for one in found], problems) == (["in/caf\u00e9 1", "m"], [])


def test_text_stays_text_in_the_terminal(tmp_path):
    page = canvas_page(r'throw new Error("[/red] \u001b[2J \ud800")')
    write(tmp_path, {os.fsdecode(b"[bold]\x1b[31m\xff.html"): page})
    done = worldseal("grade", tmp_path, *FAST)
    assert done.returncode == 1, done.stderr
    assert "\x1b" not in done.stdout + done.stderr
    assert r"[bold]\x1b[31m" in done.stdout
    assert r"[/red] \x1b[2J" in done.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_however_it_was_saved(encoding, grade_page):
    page = canvas_page('const café = "é"; if (café === "\\u00e9") animate()').replace("\n", "\r\n")
    assert grade_page(page.encode(encoding)).status == "accepted"


def test_our_failure_is_retried_and_never_scored(tmp_path, monkeypatch):
    write(tmp_path, {"a.html": MOVING})
    failures = {"1": 1, "2": ATTEMPTS}
    capture = page_kind.capture

    def flaky(rig, source, seed, *rest):
        if failures[seed]:
            failures[seed] -= 1
            raise InfrastructureError("the sandbox did not start")
        return capture(rig, source, seed, *rest)

    monkeypatch.setattr(page_kind, "capture", flaky)
    grading = grade(tmp_path, pack=QUICK, sandbox="bubblewrap", trials=2)
    (row,) = open_snapshot(grading.snapshot).results
    assert [(one.status, one.fault, len(one.attempts)) for one in row.trials] == [
        ("accepted", None, 2),
        ("blocked", "infrastructure", ATTEMPTS),
    ]
    assert (row.status, grading.exit_code) == ("accepted", 3)


def test_a_bug_in_a_check_is_our_fault(tmp_path, monkeypatch):
    write(tmp_path, {"a.html": MOVING})
    monkeypatch.setattr(Loads, "run", lambda self, evidence: 1 / 0)
    (only,) = grade(tmp_path, pack=QUICK, sandbox="bubblewrap").results[0].trials
    assert (only.status, only.fault) == ("blocked", "infrastructure")
    assert "ZeroDivisionError" in only.cause


def test_a_hang_that_repeats_is_the_submissions(grade_page):
    hang = "Atomics.wait(new Int32Array(new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true }).buffer), 0, 0)"
    only = grade_page(
        canvas_page(f"animate(); new Worker(URL.createObjectURL(new Blob([`{hang}`])))")
    )
    assert (only.fault, "without using any CPU" in only.checks[0].actual) == ("submission", True)


def test_the_api_raises_for_an_unknown_sandbox(tmp_path):
    with pytest.raises(UsageError, match="bubblewrap"):
        grade(tmp_path, sandbox="bwrap")
