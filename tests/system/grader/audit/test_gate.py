"""The gate, on the reference snapshots, under a verifier or a pack that has been edited."""

import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support import ROOT, worldseal
from tests.support.forgery import REFERENCE, copy_of, edit, rehash, run, run_json, trial_of
from worldseal.grader import verifier

FOLDERS = ("checks", "grader", "packs", "sandbox", "snapshots")
STRICTER = ('use = "frame-difference"', 'use = "frame-difference", with = { min_share = 0.9 }')


def replace(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


def install(home, version):
    """A copy of the verifier that is found before the real one."""
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, home / "worldseal" / folder)
    (info := home / f"worldseal-{version}.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: worldseal\nVersion: {version}\n")
    return {**os.environ, "PYTHONPATH": str(home)}


@pytest.fixture
def stricter(tmp_path):
    """The pack `basic` at the baseline's version, asking for more motion than the orrery has."""
    pack = shutil.copytree(ROOT / "packs/basic", tmp_path / "basic")
    replace(pack / "pack.toml", *STRICTER)
    set_version(pack, "1.0.0")
    return pack


def set_version(pack, version):
    file = pack / "pack.toml"
    file.write_text(re.sub(r'version = ".*"', f'version = "{version}"', file.read_text(), count=1))


def printed_changes(text):
    return re.findall(r"^ +[0-9a-f]{16} .*$", text, re.M)


def test_the_reference_snapshots_pass():
    code, report = run_json("gate", ROOT / "snapshots/reference")
    outcomes = [trial["outcome"] for one in report["baselines"] for trial in one["trials"]]
    assert (code, set(outcomes)) == (0, {"same"})
    assert len(report["baselines"]) == len(list(ROOT.glob("snapshots/reference/*/*")))


def test_a_changed_comment_flips_nothing_and_a_changed_threshold_names_the_trial(tmp_path):
    environment = install(tmp_path, "0.1.0")
    check = tmp_path / "worldseal/checks/pixels/frame_difference.py"
    check.write_text(check.read_text() + "# Only a comment.\n")
    done = worldseal("gate", REFERENCE, "--json", env=environment)
    (baseline,) = json.loads(done.stdout)["baselines"]
    assert (done.returncode, {trial["outcome"] for trial in baseline["trials"]}) == (0, {"same"})
    assert verifier.identity()["digest"][:12] not in baseline["versions"][0]["new"]

    check.write_text(re.sub(r"(min_share: float = \D*)[\d.e-]+", r"\g<1>0.9", check.read_text()))
    done = worldseal("gate", REFERENCE, env=environment)
    assert (done.returncode, "the version was not raised" in done.stdout) == (1, True)
    assert [line.split(maxsplit=1)[1] for line in printed_changes(done.stdout)] == [
        "orrery (task page, seed 1): status: accepted -> rejected",
        "orrery (task page, seed 1): check moves: passed -> failed",
    ]

    (tmp_path / "allow").write_text("\n".join(printed_changes(done.stdout)))
    replace(tmp_path / "worldseal-0.1.0.dist-info/METADATA", "0.1.0", "0.10.0")
    assert (
        worldseal("gate", REFERENCE, "--allow", tmp_path / "allow", env=environment).returncode == 0
    )


def test_a_change_needs_both_its_line_and_a_higher_version(stricter, tmp_path):
    baseline = copy_of(REFERENCE, tmp_path / "baseline")
    edit(baseline / "header.json", lambda header: header.update(verifier=verifier.describe()))
    rehash(baseline)
    lines = printed_changes(run("gate", baseline, "--pack", stricter).stdout)
    assert len(lines) == 2
    allow = tmp_path / "allow.txt"
    for version, named, code in [
        ("1.0.0", lines, 1),
        ("0.9.0", lines, 1),
        ("1.1.0", lines[:1], 1),
        ("1.1.0", lines, 0),
    ]:
        set_version(stricter, version)
        allow.write_text("\n".join(["# Meant.", "", *named]), encoding="utf-16", newline="\r\n")
        assert run("gate", baseline, "--pack", stricter, "--allow", allow).exit_code == code

    done = run("gate", baseline, "--allow", allow)
    assert (done.exit_code, "naming no change" in done.stdout) == (0, True)
    allow.write_text("orrery\n")
    done = run("gate", baseline, "--allow", allow)
    assert (done.exit_code, "line 1: 'orrery'" in done.stderr) == (2, True)


def test_the_version_to_raise_is_that_of_the_cause(stricter, tmp_path):
    assert "raise that of basic above 1.0.0\n" in run("gate", REFERENCE, "--pack", stricter).stdout
    older = copy_of(REFERENCE, tmp_path / "older")
    edit(trial_of(older, 1) / "verdict.json", lambda verdict: verdict.update(status="accepted"))
    rehash(older)
    replace(stricter / "pack.toml", *reversed(STRICTER))
    set_version(stricter, "9.0.0")
    assert "raise that of worldseal above 0.1.0\n" in run("gate", older, "--pack", stricter).stdout


def test_a_new_check_that_passes_and_wider_limits_change_nothing(tmp_path):
    pack = shutil.copytree(ROOT / "packs/basic", tmp_path / "basic")
    text = (pack / "pack.toml").read_text()
    text = text.replace('{ id = "loads" },', '{ id = "loads" }, { id = "again", use = "loads" },')
    assert "again" in text
    for memory_mb, outcome in ((8000, "same"), (600, "needs-replay")):
        (pack / "pack.toml").write_text(f"{text}\n[limits]\nmemory_mb = {memory_mb}\n")
        (baseline,) = run_json("gate", REFERENCE, "--pack", pack)[1]["baselines"]
        assert {trial["outcome"] for trial in baseline["trials"]} == {outcome}


def test_a_name_stays_text_in_the_reports(stricter, tmp_path):
    name = "`` <img src=x> [a](b) | & ]]> *\n# title \x1b[31m\uffff`"
    baseline = copy_of(REFERENCE, tmp_path / "baseline")
    edit(baseline / "entries/0/entry.json", lambda entry: entry.update(name=name))
    rehash(baseline)
    files = ("--junit", tmp_path / "out/gate.xml", "--summary", tmp_path / "out/gate.md")
    done = run("gate", baseline, "--pack", stricter, *files)
    assert (done.exit_code, "\x1b" in done.stdout) == (1, False)

    suite = ElementTree.parse(files[1]).find("testsuite")
    (case,) = suite.findall("testcase[failure]")[-1:]
    assert case.get("name").startswith("`` <img src=x> [a](b) | & ]]> *\\n# title")
    assert "status: accepted -> rejected" in case.find("failure").get("message")
    assert (suite.get("tests"), suite.get("failures")) == (
        "3",
        str(len(suite.findall("*/failure"))),
    )
    html = MarkdownIt().enable("table").render(files[3].read_text())
    assert set(re.findall(r"<(\w+)", html)) == {"h2", "h3", "p", "ul", "li", "code", "strong"}
    assert "<code>accepted</code> → <code>rejected</code>" in html
    assert "<code>`` &lt;img src=x&gt; [a](b) | &amp; ]]&gt; *\\n# title" in html


def test_a_baseline_that_is_damaged_or_holds_nothing_fails(tmp_path):
    damaged = copy_of(REFERENCE, tmp_path / "baselines/damaged")
    run("export", REFERENCE, "--format", "tar", "-o", tmp_path / "baselines/good.tar")
    run("disclose", REFERENCE, "-o", tmp_path / "baselines/hollow")
    (damaged / "B3SUMS").unlink()
    code, report = run_json("gate", tmp_path / "baselines")
    assert (code, [bool(one["problems"]) for one in report["baselines"]]) == (
        1,
        [True, False, True],
    )
    (tmp_path / "empty").mkdir()
    assert run("gate", tmp_path / "empty").exit_code == 2
    assert (
        run(
            "gate", damaged.with_name("hollow"), "--junit", damaged.with_name("hollow") / "x"
        ).exit_code
        == 2
    )


def test_the_digest_covers_all_that_decides():
    listed = subprocess.check_output(["git", "ls-files", *FOLDERS[:4]], cwd=ROOT, text=True).split()
    left_out = set(listed) - set(verifier.covered())
    printing = r"grader/((audit|cli|judges|lanes|report|runs|service)/.*|(doctor|inspect_tasks|pack_check|statistics/wording|worldbench)\.py)"
    inert = rf"{printing}|.*/py\.typed|.*\.d\.ts|packs/[^/]+/(?!.*\.py$).*"
    assert [name for name in left_out if not re.fullmatch(inert, name)] == []
    assert {"grader/verdict.py", "packs/model.py", "sandbox/page/clock.js"} <= set(
        verifier.covered()
    )


def test_the_digest_covers_a_plugin(tmp_path, monkeypatch):
    (info := tmp_path / "plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[worldseal.checks]\nown = own_check:Own\n")
    monkeypatch.syspath_prepend(tmp_path)
    seen = []
    for limit in (1, 2):
        (tmp_path / "own_check.py").write_text(f"LIMIT = {limit}")
        seen.append(verifier.covered.__wrapped__()["plugins/own_check"])
    assert seen[0] != seen[1]


@pytest.mark.skipif(
    not shutil.which("actionlint"),
    reason="Debian 12 has no actionlint; put conda-forge's on the PATH to check the workflow",
)
def test_the_documented_workflow_passes_actionlint():
    guide = (ROOT / "docs/guides/gate-in-ci.md").read_text()
    workflow = re.search(r"```yaml\n(.*?)```", guide, re.S)[1]
    for text, code in ((workflow, 0), (workflow.replace("cancelled()", "canceled()"), 1)):
        assert subprocess.run(["actionlint", "-"], input=text.encode()).returncode == code
