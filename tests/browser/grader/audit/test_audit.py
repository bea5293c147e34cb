"""Forgers who re-hash everything, against --recheck and --replay; disclosures; diff; regrade."""

import json
import shutil
import tomllib
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.support import CORPUS, QUICK, needs_corpus
from tests.support.forgery import (
    REFERENCE,
    all_bytes,
    assert_described,
    copy_of,
    edit,
    new_key,
    rehash,
    run,
    run_json,
    trial_of,
)
from worldseal.grader import grade, open_snapshot, verify
from worldseal.grader.audit import frames
from worldseal.sandbox.errors import Unavailable
from worldseal.sandbox.evidence import Request
from worldseal.sandbox.mirror import Mirror, PinnedMirror
from worldseal.snapshots import digest

pytestmark = pytest.mark.xdist_group("audit")
HERE = ("--sandbox", "bubblewrap")


def triangle(turn, colour="1., uv"):
    """A shaded WebGL triangle, which two rasterisers draw a little differently."""
    return f"""<!DOCTYPE html><body style="margin:0"><canvas width=160 height=90></canvas><script>
const gl = document.querySelector("canvas").getContext("webgl2"), program = gl.createProgram();
for (const [kind, code] of [[gl.VERTEX_SHADER, `uniform float t; out vec2 uv; void main() {{
  float a = t + float(gl_VertexID) * 2.1; uv = vec2(cos(a), sin(a)); gl_Position = vec4(uv * .9, 0, 1); }}`],
  [gl.FRAGMENT_SHADER, `in vec2 uv; out vec4 c; void main() {{ c = vec4(sin(vec3({colour}) * 1.7) * .5 + .5, 1); }}`]]) {{
  const shader = gl.createShader(kind);
  gl.shaderSource(shader, "#version 300 es\\nprecision highp float;" + code);
  gl.compileShader(shader); gl.attachShader(program, shader);
}}
gl.linkProgram(program); gl.useProgram(program); gl.clearColor(0, 0, 0, 1);
requestAnimationFrame(function frame(ms) {{
  gl.clear(gl.COLOR_BUFFER_BIT); gl.uniform1f(gl.getUniformLocation(program, "t"), {turn});
  gl.drawArrays(gl.TRIANGLES, 0, 3); requestAnimationFrame(frame);
}});</script>"""


PAGES = {
    "alpha": triangle("ms / 1000"),
    "bravo": triangle("ms / 700", "uv, 1."),
    "charlie": triangle("1"),
    "delta": "",
}
ALPHA, BRAVO, CHARLIE, DELTA = range(4)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """A signed snapshot: two pages that are accepted, one rejected and one blocked."""
    home = tmp_path_factory.mktemp("audit")
    pack = shutil.copytree(QUICK, home / "pack")
    text = (pack / "pack.toml").read_text()
    small = text.replace(
        "horizon_s = 4, pairs = 1", "horizon_s = 2, pairs = 0, width = 160, height = 90"
    )
    assert small != text
    (pack / "pack.toml").write_text(small)
    (home / "inputs").mkdir()
    for name, page in PAGES.items():
        (home / "inputs" / f"{name}.html").write_text(page)
    grading = grade(home / "inputs", pack=pack, sandbox="bubblewrap", store=home / "store")
    assert [row.status for row in grading.results] == ["accepted"] * 2 + ["rejected", "blocked"]
    assert run("sign", grading.path, "--key", new_key(home, "operator")[0]).exit_code == 0
    return grading.path


@pytest.fixture
def copy(graded, tmp_path):
    shutil.copy(f"{graded}.sig", tmp_path / "copy.sig")
    return copy_of(graded, tmp_path / "copy")


def only(snapshot, *entries):
    """Withhold all but these entries, so that a replay is short."""
    for entry in {ALPHA, BRAVO, CHARLIE, DELTA} - set(entries):
        shutil.rmtree(snapshot / "entries" / str(entry))
    return snapshot


def assert_only_the_id_and_the_signature_give_it_away(forged, graded):
    signers = graded.parent.parent / "operator.signers"
    assert run("verify", graded, "--expect", graded.name, "--signers", signers).exit_code == 0
    assert run("verify", forged).exit_code == 0
    assert run("verify", forged, "--expect", graded.name).exit_code == 1
    assert run("verify", forged, "--signers", signers).exit_code == 1


def mismatches(snapshot, result):
    code, report = run_json("verify", snapshot, "--recheck")
    assert (code, report["verified"], report["recheck"]["result"]) == (1, False, result)
    return {(Path(one["path"]).name, one["what"]) for one in report["recheck"]["mismatches"]}


def accept_charlie(folder):
    def accept(verdict):
        verdict.update(status="accepted", fault=None)
        for check in verdict["checks"]:
            check["passed"] = True

    edit(trial_of(folder, CHARLIE) / "verdict.json", accept)
    for file in (folder / f"entries/{CHARLIE}/entry.json", folder / "board/board.json"):
        file.write_text(file.read_text().replace('"rejected"', '"accepted"'))


def test_an_honest_snapshot_rechecks_with_no_browser(graded, monkeypatch):
    monkeypatch.setenv("WORLDSEAL_CHROMIUM", "/nowhere")
    monkeypatch.setenv("PATH", "")
    code, report = run_json("verify", graded, "--recheck")
    recheck = report["recheck"]
    assert (code, recheck["result"], recheck["trials"]) == (0, "confirmed", 4)
    assert (recheck["board"], recheck["install"]) == ("recomputed", None)
    text = run("verify", graded, "--recheck").stdout
    assert (text.count("proves that"), text.count("does not prove")) == (2, 2)
    assert "evidence" in assert_described(graded)


def test_an_edited_verdict_is_caught_by_recheck(copy, graded):
    accept_charlie(copy)
    rehash(copy)
    assert_only_the_id_and_the_signature_give_it_away(copy, graded)
    found = mismatches(copy, "different")
    assert {("verdict.json", "status"), ("verdict.json", "checks.moves.passed")} <= found
    assert "charlie (task page, seed 1)" in run("verify", copy, "--recheck").stdout


def edit_the_board(folder):
    edit(
        folder / "board/board.json", lambda board: board["rows"][CHARLIE].update(status="accepted")
    )
    return "board.json", f"rows.{CHARLIE}.status"


def edit_a_row(folder):
    entry = folder / f"entries/{CHARLIE}/entry.json"
    edit(entry, lambda value: value["rows"][0].update(status="accepted"))
    return "entry.json", "status"


def accept_without_evidence(folder):
    shutil.copy(trial_of(folder, ALPHA) / "verdict.json", trial_of(folder, CHARLIE))
    (trial_of(folder, CHARLIE) / "evidence.json").unlink()
    return "verdict.json", "status"


def blame_the_grader(folder):
    excuse = {"status": "blocked", "fault": "infrastructure", "reason": "no sandbox"}
    edit(trial_of(folder, CHARLIE) / "verdict.json", lambda verdict: verdict.update(excuse))
    return "verdict.json", "fault"


def swap_the_submission(folder):
    shutil.copy(trial_of(folder, BRAVO) / "submission.html", trial_of(folder, ALPHA))
    return "trial.json", "submission"


def loosen_the_pack(folder):
    (file,) = folder.glob("operator/*pack.toml")
    file.write_text(file.read_text().replace('{ id = "loads" },', ""))
    return "header.json", "pack"


def mix_in_another_version(folder):
    edit(trial_of(folder, ALPHA) / "trial.json", lambda one: one["pack"].update(version="0"))
    return "trial.json", "pack.version"


def give_a_key_twice(folder):
    file = trial_of(folder, CHARLIE) / "verdict.json"
    file.write_text('{"status":"accepted",' + file.read_text()[1:])
    return "verdict.json", "its form"


def ruin_a_frame(folder):
    (trial_of(folder, ALPHA) / "early-1.png").write_bytes(b"no picture")
    return "verdict.json", "status"


def ruin_an_entry(folder):
    (folder / f"entries/{ALPHA}/entry.json").write_text("[]")
    return "", "the snapshot"


@pytest.mark.parametrize(
    "forge",
    [
        edit_the_board,
        edit_a_row,
        accept_without_evidence,
        blame_the_grader,
        swap_the_submission,
        loosen_the_pack,
        mix_in_another_version,
        give_a_key_twice,
        ruin_a_frame,
        ruin_an_entry,
    ],
)
def test_recheck_names_each_forgery(forge, copy):
    expected = forge(copy)
    rehash(copy)
    assert expected in mismatches(copy, "different")


def test_a_trial_that_no_row_counts_is_caught(copy):
    hidden = copy_of(trial_of(copy, CHARLIE), copy / f"entries/{ALPHA}/trials/hidden")
    hidden = hidden.with_name(trial_of(copy, CHARLIE).name)
    rehash(copy)
    assert mismatches(copy, "different") == {(hidden.name, "the trial")}


def test_under_another_verifier_a_difference_is_not_comparable(tmp_path):
    code, report = run_json("verify", REFERENCE, "--recheck")
    assert (code, report["recheck"]["result"]) == (0, "confirmed")
    older = copy_of(REFERENCE, tmp_path / "older")
    edit(trial_of(older, 1) / "verdict.json", lambda verdict: verdict.update(status="accepted"))
    rehash(older)
    assert ("verdict.json", "status") in mismatches(older, "not-comparable")
    text = run("verify", older, "--recheck").stdout
    assert "worldseal 0.1.0 (digest 118dfa8d3e88); install that" in text
    assert "cannot have written" not in text


def test_other_numerical_libraries_are_another_verifier(copy):
    accept_charlie(copy)
    edit(copy / "header.json", lambda header: header["verifier"]["libraries"].update(numpy="1.0"))
    rehash(copy)
    assert mismatches(copy, "not-comparable")
    assert "numpy 1.0" in run("verify", copy, "--recheck").stdout


def test_a_replay_is_identical_and_a_sample_runs_only_so_many(graded, tmp_path):
    archive = tmp_path / "snapshot.tar"
    run("export", graded, "--format", "tar", "-o", archive)
    code, report = run_json("verify", archive, "--replay", "--sample", 2, *HERE)
    replay = report["replay"]
    assert (code, replay["result"], len(replay["trials"]), replay["not_run"]) == (
        0,
        "identical",
        2,
        2,
    )
    assert run("verify", graded, "--sample", 1).exit_code == 2


def test_under_swiftshader_a_replay_is_equivalent(copy):
    options = ("--replay", "--rasteriser", "swiftshader", *HERE)
    code, report = run_json("verify", only(copy, ALPHA), *options)
    (trial,) = report["replay"]["trials"]
    assert (code, report["replay"]["result"]) == (0, "equivalent")
    assert {"what": "rasteriser", "old": '"llvmpipe"', "new": '"swiftshader"'} in trial[
        "environment"
    ]
    assert trial["frames"], "the two drew the same bytes, so no tolerance was tried"


def test_another_worlds_frames_are_caught_by_replay(copy, graded, tmp_path):
    for file in trial_of(copy, BRAVO).iterdir():
        if file.name not in ("submission.html", "trial.json"):
            shutil.copy(file, trial_of(copy, ALPHA))
    # Blaming another rasteriser gets the forger the widest tolerance, and no more.
    claim = {"rasteriser": "swiftshader"}
    edit(trial_of(copy, ALPHA) / "trial.json", lambda trial: trial["environment"].update(claim))
    rehash(copy)
    assert_only_the_id_and_the_signature_give_it_away(copy, graded)
    assert run("verify", copy, "--recheck").exit_code == 0
    code, report = run_json("verify", only(copy, ALPHA), "--replay", "--pictures", tmp_path, *HERE)
    (trial,) = report["replay"]["trials"]
    assert (code, trial["result"], trial["differences"]) == (1, "different", [])
    marks = cv2.imread(trial["pictures"][0])[:, -160:]
    assert (marks == (40, 40, 255)).all(axis=2).mean() > 0.1


def test_the_tolerance_forgives_a_pixel_and_not_a_small_thing_moved():
    def dot(x, level=200):
        picture = np.zeros((540, 960, 3), np.uint8)
        picture[100:106, x : x + 6] = level
        return picture

    assert frames.share(dot(100), dot(101, 197)) == 0
    assert frames.share(dot(100), dot(104)) > frames.MAX_SHARE
    assert frames.share(dot(100, 12), dot(300, 12)) > frames.MAX_SHARE
    assert frames.share(dot(100), dot(100, 160)) > frames.MAX_SHARE


def test_a_replay_that_we_cannot_run_is_our_fault(copy, monkeypatch):
    monkeypatch.setenv("WORLDSEAL_CHROMIUM", "/nowhere")
    code, report = run_json("verify", only(copy, ALPHA), "--replay", *HERE)
    assert (code, report["replay"]["result"], report["verified"]) == (3, "blocked", False)


def test_a_snapshot_cannot_raise_the_limits_of_its_replay(graded, tmp_path):
    pack = shutil.copytree(graded.parent.parent / "pack", tmp_path / "pack")
    text = (pack / "pack.toml").read_text()
    limit = tomllib.loads(text)["limits"]["memory_mb"]
    (pack / "pack.toml").write_text(text.replace(f"memory_mb = {limit}", "memory_mb = 60000"))
    greedy = grade(graded.parent.parent / "inputs/delta.html", pack=pack).path
    for command in (
        ("verify", greedy, "--replay"),
        ("gate", greedy, "--replay"),
        ("regrade", greedy),
    ):
        done = run(*command)
        assert (done.exit_code, "memory_mb to 60000" in done.stderr) == (2, True)
    assert run("verify", greedy, "--replay", "--pack", pack).exit_code == 0


def test_a_replay_gets_the_sealed_libraries():
    latest, exact = (
        f"https://cdn.jsdelivr.net/npm/three{v}/package.json" for v in ("", "@0.128.0")
    )
    old = Mirror().answer(latest.replace("three", "three@0.160.0")).body

    def sealed(url, hash_):
        return [
            Request(url=url, script=True, outcome="served", package="three@0.160.0", blake3=hash_)
        ]

    assert PinnedMirror(sealed(latest, digest(old)), exact=True).answer(latest).body == old
    with pytest.raises(Unavailable, match="was sealed with the hash"):
        PinnedMirror(sealed(latest, digest(b"other")), exact=True).answer(latest)
    assert PinnedMirror(sealed(exact, None), exact=True).answer(exact).package == "three@0.128.0"


@pytest.mark.sweep
@needs_corpus
def test_a_real_world_replays_under_both_rasterisers():
    world = CORPUS / "worlds/gpt-5-6-sol/world.html"
    snapshot = grade(world, pack="island", sandbox="bubblewrap").path
    for rasteriser, answer in (("llvmpipe", "identical"), ("swiftshader", "equivalent")):
        code, report = run_json("verify", snapshot, "--replay", "--rasteriser", rasteriser, *HERE)
        assert (code, report["replay"]["result"]) == (0, answer)


@pytest.mark.parametrize("options", [(), ("--operator",)])
def test_a_disclosure_holds_nothing_of_another_party(options, graded, tmp_path):
    output = tmp_path / "out"
    assert run("disclose", graded, "--only", "alpha", "-o", output, *options).exit_code == 0
    leaked = all_bytes(output)
    assert PAGES["alpha"].encode() in leaked
    secrets = ["rejected", "blocked", PAGES["bravo"], PAGES["charlie"]]
    for row in open_snapshot(graded).results[1:]:
        secrets += [row.submission, row.trials[0].id, digest(PAGES[row.submission].encode())]
    assert [secret for secret in secrets if secret.encode() in leaked] == []

    pack = () if options else ("--pack", graded.parent.parent / "pack")
    code, report = run_json("verify", output, "--expect", graded.name, "--recheck", *pack)
    assert (code, report["recheck"]["trials"], report["recheck"]["board"]) == (0, 1, "withheld")
    assert {"board", "entries/1", "entries/2", "entries/3"} <= set(report["withheld"])
    assert "verified in part" in run("verify", output).stdout


def test_the_public_gets_no_trial_and_the_table_only_if_asked(graded, tmp_path):
    run("disclose", graded, "-o", tmp_path / "public")
    assert {path.name for path in (tmp_path / "public").iterdir()} == {"B3SUMS", "header.json"}
    assert not any(name.encode() in all_bytes(tmp_path / "public") for name in PAGES)
    assert verify(tmp_path / "public", expect=graded.name).ok
    assert run("verify", tmp_path / "public", "--replay").exit_code == 1
    assert run("verify", tmp_path / "public", "--recheck").exit_code == 1
    run("disclose", graded, "--board", "--only", "charlie", "--operator", "-o", tmp_path / "table")
    assert len(json.loads((tmp_path / "table/board/board.json").read_bytes())["rows"]) == 4
    code, report = run_json("verify", tmp_path / "table", "--recheck")
    assert (code, report["recheck"]["board"]) == (0, "in part")


def test_a_disclosure_goes_only_to_a_new_folder_and_a_known_party(copy, tmp_path):
    (tmp_path / "used").mkdir()
    (tmp_path / "used/mine").touch()
    for name, output in (("alpha", "used"), ("alpha", "copy/inside"), ("alp", "new")):
        assert run("disclose", copy, "--only", name, "-o", tmp_path / output).exit_code == 2
    assert {path.name for path in tmp_path.iterdir()} == {"copy", "copy.sig", "used"}
    assert verify(copy).ok


def test_a_regrade_names_its_parent_and_diff_explains_it(graded, tmp_path):
    pack = shutil.copytree(graded.parent.parent / "pack", tmp_path / "pack")
    text = (pack / "pack.toml").read_text().replace('version = "1"', 'version = "2"')
    (pack / "pack.toml").write_text(
        text.replace('id = "moves",', 'id = "moves", required = false,')
    )
    code, new = run_json("regrade", graded, "--pack", pack, *HERE)
    assert (code, new["header"]["parent"]) == (1, graded.name)
    assert [(row["submission"], row["status"]) for row in new["results"]] == [
        *((name, "accepted") for name in ("alpha", "bravo", "charlie")),
        ("delta", "blocked"),
    ]
    assert run("verify", new["path"], "--recheck").exit_code == 0
    assert run("gate", new["path"], "--pack", pack).exit_code == 0

    text = run("diff", graded, new["path"]).stdout
    order = ['pack.version: "1" -> "2"', "do not rank", "charlie", "status: rejected -> accepted"]
    assert [text.index(part) for part in order] == sorted(text.index(part) for part in order)
    _, same = run_json("diff", graded, graded)
    assert (same["comparable"], same["configuration"], same["trials"], same["same"]) == (
        True,
        [],
        [],
        4,
    )


def test_a_gate_replays_what_evidence_cannot_decide(copy, graded, tmp_path):
    pack = shutil.copytree(graded.parent.parent / "pack", tmp_path / "pack")
    text = (pack / "pack.toml").read_text()
    (pack / "pack.toml").write_text(text.replace("horizon_s = 2", "horizon_s = 3"))
    _, report = run_json("gate", only(copy, CHARLIE, DELTA), "--pack", pack)
    allow = tmp_path / "allow.txt"
    allow.write_text("\n".join(entry["id"] for entry in report["baselines"][0]["removed"]))
    for options, expected in (((), (1, "needs-replay")), (("--replay", *HERE), (0, "same"))):
        code, report = run_json("gate", copy, "--pack", pack, "--allow", allow, *options)
        charlie, delta = report["baselines"][0]["trials"]
        assert ((code, charlie["outcome"]), delta["outcome"]) == (expected, "same")
    assert run("regrade", copy).exit_code == 2
