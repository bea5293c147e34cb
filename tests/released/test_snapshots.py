"""What the first release stored opens whole: it shows, verifies, rechecks, reports and resumes."""

import json
import shutil
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.released import observe
from tests.support.chat_server import ChatServer
from tests.support.runs import solve
from worldseal.grader import open_snapshot, verify

GRADINGS = ("pages", "island", "scenespecs", "plans", "held-out", "run")


def assert_holds(today, released, path=""):
    """Every released value is there unchanged. Objects may have gained keys."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert key in today, f"{path}.{key} is gone"
            assert_holds(today[key], value, f"{path}.{key}")
    elif isinstance(released, list):
        assert len(today) == len(released), path
        for number, value in enumerate(released):
            assert_holds(today[number], value, f"{path}[{number}]")
    else:
        assert today == released, path


@pytest.mark.parametrize("name", [*GRADINGS, "plugin", "opinions"])
def test_shows_what_the_release_showed(name, sealed):
    assert verify(observe.snapshots()[name]).ok
    assert_holds(observe.shown(name), json.loads(Path(f"shown/{name}.json").read_text()))


@pytest.mark.parametrize("name", [*GRADINGS, "opinions"])
def test_a_recheck_confirms_it(name, sealed):
    code, found = observe.run(f"verify {{{name}}} --recheck --json")
    assert (code, found["recheck"]["result"]) == (0, "confirmed"), found


@pytest.mark.parametrize("name", GRADINGS)
def test_its_report_names_every_entry(name, sealed, tmp_path):
    code, _ = observe.run(f"report {{{name}}} -o {{out}} --json", tmp_path / "site")
    assert code == 0
    pages = "".join(page.read_text() for page in tmp_path.glob("site/**/*.html"))
    for row in open_snapshot(observe.snapshots()[name]).results:
        assert f">{row.submission}<" in pages


def test_a_report_shows_the_opinions_and_the_reply(sealed, tmp_path):
    assert verify(observe.snapshots()["reply"]).ok
    code, _ = observe.run("report {plans} {opinions} -o {out} --json", tmp_path / "site")
    assert code == 0
    pages = "".join(page.read_text() for page in tmp_path.glob("site/**/*.html"))
    assert "The basin was meant to be there." in pages
    assert "gemini-x" in pages


def test_a_disclosure_verifies_as_its_snapshot_and_shows_one_party(sealed, tmp_path):
    assert verify("disclosure", expect=observe.snapshots()["plans"]).ok
    assert [row.submission for row in open_snapshot("disclosure").results] == ["wrong"]
    assert observe.run("verify disclosure --recheck --pack plans --json")[0] == 0
    assert observe.run("report disclosure -o {out} --json", tmp_path / "site")[0] == 0


@pytest.mark.parametrize("name", ["island", "plans"])
def test_a_score_reads_as_a_dict(name, sealed):
    grading = open_snapshot(observe.snapshots()[name])
    released = json.loads(Path(f"shown/{name}.json").read_text())
    score, expected = (
        grading.results[-1].trials[0].score,
        released["results"][-1]["trials"][0]["score"],
    )
    assert (score["total"], score.get("max")) == (expected["total"], expected["max"])
    assert "parts" in score and set(expected) <= set(score.keys())
    assert_holds(json.loads(json.dumps(dict(score))), expected)


def test_a_killed_run_keeps_the_replies_in_its_journal(sealed, tmp_path):
    """It was killed after three replies of five. Its server is gone, so nothing more is asked."""
    folder = shutil.copytree("unfinished", tmp_path / "run")
    _, run = observe.run("run {out}/run.toml --store {out}/store --give-up --json", folder)
    statuses = sorted(trial["status"] for row in run["results"] for trial in row["trials"])
    assert statuses == ["accepted"] * 3 + ["cancelled"] * 2


def test_a_killed_run_goes_on_and_asks_only_for_the_rest(sealed, tmp_path):
    """The server's address is a part of what the journal keeps, so this one takes the same port."""
    folder = shutil.copytree("unfinished", tmp_path / "run")
    (lane,) = tomllib.loads((folder / "run.toml").read_text())["lanes"]
    with ChatServer(solve, port=urlsplit(lane["base_url"]).port) as server:
        code, run = observe.run("run {out}/run.toml --store {out}/store --json", folder)
    assert (code, len(server.requests)) == (0, 2)
    assert [row["status"] for row in run["results"]] == ["accepted"] * 5
