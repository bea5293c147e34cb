"""What the command tells a person."""

import time
from pathlib import Path

from tests.support import in_process
from tests.support.boards import seal_run
from worldseal.grader.engine.events import TrialPhase, TrialStarted
from worldseal.grader.engine.progress import BatchProgress
from worldseal.grader.engine.trial import TrialRequest
from worldseal.packs import load_pack


def test_help_groups_the_commands_and_cuts_none_off():
    printed = in_process("--help").stdout
    assert printed.index("Try first:") < printed.index("Grade:") < printed.index("Audit and gate:")
    assert not any(line.endswith("...") for line in printed.splitlines()[1:])


def test_one_file_gets_no_warning_and_its_failure_names_the_task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    task = load_pack("plans").manifest.tasks[0].id
    Path("answer.json").write_text("{}")
    done = in_process("grade", "answer.json", "--pack", "plans", "--task", task, "--report")
    assert done.returncode == 1 and f"answer on the task {task}" in done.stdout
    assert "calibration" not in done.stdout and "reliability" not in done.stdout
    index = tmp_path / "worldseal-report" / "index.html"
    assert opened == [index.as_uri()] and "answer" in index.read_text()


def test_a_report_that_cannot_be_written_is_refused_before_grading(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("worldseal-report").write_text("mine")
    done = in_process("grade", "absent.html", "--report")
    assert done.returncode == 2 and "is not a folder" in done.stderr


def test_a_long_grading_ends_in_a_summary_that_explains_its_letters(tmp_path):
    grading = seal_run(tmp_path, {f"entry-{number}": "AA Af fx" for number in range(34)})
    printed = in_process("show", grading.path).stdout
    assert "failed most often" in printed and "68 of 68" in printed
    assert printed.count("is rejected") == 5 and "worldseal report" in printed.splitlines()[-1]
    assert "R: the share of required checks passed" in printed


def test_a_narrow_terminal_names_the_failed_checks_and_keeps_room_for_the_names(
    tmp_path, monkeypatch
):
    (tmp_path / "a-long-name.html").write_text("")  # graded without a browser
    in_process("grade", tmp_path / "a-long-name.html", "--pack", "play", "--task", "first-person")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    for columns, has_every_check in (("80", False), ("120", True)):
        monkeypatch.setenv("COLUMNS", columns)
        headings, _, row, *_ = in_process("show", "latest").stdout.splitlines()
        assert "a-long-name" in row and ("strafes" in headings) == has_every_check


def test_off_a_terminal_a_long_trial_gets_a_line_every_half_minute(monkeypatch):
    pack, lines = load_pack("basic"), []
    request, progress = (
        TrialRequest(pack, pack.pose("page"), b"", label="slow"),
        BatchProgress(lines.append, 1),
    )
    for second in range(70):
        monkeypatch.setattr(time, "monotonic", lambda second=second: second)
        progress(TrialPhase(request, f"frame {second}") if second else TrialStarted(request))
    assert lines == ["slow: frame 30, after 30 s", "slow: frame 60, after 60 s"]
