"""The built-in packs, and those that users write."""

import json

import pytest

from tests.support import MOVING, QUICK, STILL, in_process, results, worldseal
from worldseal.packs import BUILT_IN, PackError, load_pack, new_pack


@pytest.fixture
def own(tmp_path):
    new_pack(tmp_path / "own")
    return tmp_path / "own"


def edit(pack, old, new):
    manifest = pack / "pack.toml"
    assert old in manifest.read_text()
    manifest.write_text(manifest.read_text().replace(old, new))


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.sweep] * (name in ("scenes", "island")))
        for name in (*BUILT_IN, "new")
    ],
)
def test_solutions_pass_and_near_misses_fail(name, tmp_path):
    if name == "new":
        assert worldseal("pack", "new", name, cwd=tmp_path).returncode == 0
    done = worldseal("pack", "check", name, "--sandbox", "bubblewrap", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(json.loads(done.stdout)["findings"]) >= 4


def test_pack_check_fails_when_a_near_miss_is_accepted(own):
    manifest = own / "pack.toml"
    manifest.write_text(manifest.read_text().partition('[[tasks.near_misses]]\nname = "bright')[0])
    edit(own, '"100"]]', '"100 + 79 * seconds"]]')
    done = in_process("pack", "check", own, "--sandbox", "bubblewrap")
    assert (done.returncode, "FAIL" in done.stdout) == (1, True)


def test_list_and_show():
    listed = json.loads(in_process("pack", "list", "--json").stdout)["packs"]
    assert [pack["name"] for pack in listed] == ["basic", "island", "scenes", "plans"]
    (task,) = json.loads(in_process("pack", "show", "island", "--json").stdout)["tasks"]
    ids = ["loads", "not-blank", "moves", "repeatable", "day-night", "seasons"]
    assert [check["id"] for check in task["checks"] if check["required"]] == ids
    assert f"{task['shots']['horizon_s']:g} seconds" in task["prompt"]
    assert in_process("pack", "show", "island", "--task", "island").stdout == task["prompt"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('use = "luminance"', 'use = "lumens"', "no check named 'lumens'"),
        ("max_ratio", "max_ration", "max_ration"),
        ("max_ratio = 0.6", "max_ratio = 6", "less than 1"),
        ('dark = "evening"', 'dark = "midnight"', "needs the frames midnight"),
        ("[[tasks.checks]]", "[[tasks.checks]]\nrequired = false", "no required check"),
        ('id = "not-blank"', 'id = "loads"', "2 checks are called loads"),
        ("evening = 9", "evening = 90", "not within the horizon"),
        ('"prompt.md"', '"../secret.md"', "outside the pack"),
        ('"prompt.md"', '"gone.md"', "No such file"),
        ("100 + 80 * seconds", "absent", "its solution lacks"),
        ('version = "0.1.0"', "version = = 1", "line 3"),
    ],
)
def test_a_mistake_is_named(own, old, new, words):
    edit(own, old, new)
    with pytest.raises(PackError, match=words):
        load_pack(own)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_digest_follows_the_text_not_how_it_was_saved(own, encoding):
    digest = load_pack(own).digest
    (own / "prompt.md").write_text((own / "prompt.md").read_text(), encoding, newline="\r\n")
    assert load_pack(own).digest == digest
    edit(own, "0.6", "0.61")
    assert load_pack(own).digest != digest


def test_new_overwrites_nothing(own):
    with pytest.raises(PackError, match="not empty"):
        new_pack(own)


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
