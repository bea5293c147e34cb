"""The built-in packs, and those that users write."""

import json

import pytest

from tests.support import MOVING, QUICK, STILL, in_process, results, worldseal
from worldseal.packs import BUILT_IN, new_pack


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.sweep] * (name in ("scenes", "island", "new")))
        for name in (*BUILT_IN, "new")
        if name not in ("play", "simulations")  # see test_play.py and test_simulations.py
    ],
)
def test_solutions_pass_and_near_misses_fail(name, tmp_path):
    if name == "new":
        assert worldseal("pack", "new", name, cwd=tmp_path).returncode == 0
    done = worldseal("pack", "check", name, "--sandbox", "bubblewrap", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(json.loads(done.stdout)["findings"]) >= 4


def test_pack_check_fails_when_a_near_miss_is_accepted(tmp_path):
    new_pack(own := tmp_path / "own")
    manifest = own / "pack.toml"
    text = manifest.read_text().partition('[[tasks.near_misses]]\nname = "bright')[0]
    assert '"100"]]' in text
    manifest.write_text(text.replace('"100"]]', '"100 + 79 * seconds"]]'))
    done = in_process("pack", "check", own, "--sandbox", "bubblewrap")
    assert (done.returncode, "FAIL" in done.stdout) == (1, True)


def test_a_plugged_in_check_and_a_pack_of_two_tasks(tmp_path, monkeypatch):
    (tmp_path / "quiet.py").write_text(
        "from worldseal.checks import Check, Result\n"
        "class Quiet(Check):\n"
        "    def run(self, evidence):\n"
        "        lines = len(evidence.console)\n"
        "        return Result(passed=not lines, expected='no warning', actual=str(lines))\n"
    )
    installed = tmp_path / "quiet-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: quiet\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[worldseal.checks]\nquiet = quiet:Quiet\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "prompt.md").touch()
    second = '[[tasks]]\nid = "hush"\nprompt = "prompt.md"\nshots = { horizon_s = 2, pairs = 0 }\n'
    second += 'checks = [{ id = "quiet" }, { id = "frame-difference", required = false }]'
    (tmp_path / "pack.toml").write_text((QUICK / "pack.toml").read_text() + second)
    for name, page in (("a", STILL), ("b", MOVING + "<script>console.warn(1)</script>")):
        (tmp_path / "in" / name / "hush").mkdir(parents=True)
        (tmp_path / "in" / name / "hush" / "1.html").write_text(page)
    done = worldseal(
        "grade", "in", "--pack", ".", "--sandbox", "bubblewrap", "--json", cwd=tmp_path
    )
    rows = {name: (row["task"], row["status"]) for name, row in results(done).items()}
    assert rows == {"a": ("hush", "accepted"), "b": ("hush", "rejected")}
    (tmp_path / "of-no-task.html").write_text(STILL)
    assert worldseal("grade", "of-no-task.html", "--pack", ".", cwd=tmp_path).returncode == 2
