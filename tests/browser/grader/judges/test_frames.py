"""Judges and witnesses on pages that a real browser drew."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support import QUICK, ROOT, canvas_page
from tests.support.chat_server import ChatServer, say
from tests.support.forgery import run
from tests.support.panels import contenders, judged, manifests, panel_file, scores
from worldseal.grader.pipeline import NamedTrial, grade_trials
from worldseal.packs import PackError, load_pack
from worldseal.snapshots import digest

ONCE = {"repeats": 1, "wordings": 1}
PAGE = canvas_page("""// Zephyr wrote this. <img src=x onerror=alert(1)>
function cactus() { return 1; }
// function fox() { return 2; }
const palm = "fronds", wash = "dry";
animate();""")


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    """A user's pack, with the island's rubric and three frames named as its bursts are."""
    folder = shutil.copytree(QUICK, tmp_path_factory.mktemp("pack") / "isle")
    shots = (
        "width = 160, height = 90, at_s = { burst-desert = 2, burst-jungle = 3, burst-grove = 4 }"
    )
    manifest = (folder / "pack.toml").read_text().replace("pairs = 1", f"pairs = 1, {shots}")
    (folder / "pack.toml").write_text(f'judges = "mine.toml"\n{manifest}')
    shutil.copyfile(ROOT / "packs" / "island" / "judges.toml", folder / "mine.toml")
    return folder


@pytest.fixture(scope="module")
def grading(pack, tmp_path_factory):
    page = PAGE.replace("width=960 height=540", "width=160 height=90").replace(
        "% 900, 200", "% 900 / 5, 20"
    )
    items = [
        NamedTrial("zephyr-7b", "page", b" ", source="first"),
        NamedTrial("zephyr-7b", "page", page.encode(), source="second"),
        NamedTrial("empty", "page", b""),
    ]
    store = tmp_path_factory.mktemp("store")
    return grade_trials(items, pack=pack, sandbox="bubblewrap", store=store)


def sealed_frame(grading, name):
    folder = grading.results[1].trials[0].folder
    frames = grading.files.json(f"{folder}/evidence.json")["frames"]
    frame = next(frame for frame in frames if frame["name"] == name)
    return frame["time_s"], grading.files.read(f"{folder}/{frame['scene']}")


def test_frames_are_the_trials_own_and_only_where_the_whole_batch_has_them(grading, tmp_path):
    panel = {"eye": "eye", "blind": {"model": "openai:blind", "vision": False}}
    with ChatServer(lambda request: scores(request, lambda _: 9)) as server:
        together = judged(grading, panel_file(tmp_path, server.url, panel, witnesses=False, **ONCE))
        assert all(not r.images and "on its source alone" in r.text for r in server.requests)
        assert "a contender lacks its frames" in manifests(together)[0]["note"]
        assert any("a contender lacks its frames" in one for one in together["warnings"])
        assert {r["mode"] for one in together["contenders"] for r in one["ratings"]} == {"source"}

        server.requests.clear()
        file = panel_file(tmp_path, server.url, panel, witnesses=False, batch_size=1, **ONCE)
        apart = judged(grading, file)
    (request,) = (one for one in server.requests if one.images)
    (manifest,) = (one for one in manifests(apart) if one["evidence_mode"] == "frames")
    (shown,) = manifest["contenders"]
    assert request.model == manifest["judge"] == "eye"
    assert "// REDACTED wrote this" in contenders(request)["A"]
    assert shown["trial"] == grading.results[1].trials[0].id
    assert shown["renderer"]["environment"]["rasteriser"] == "llvmpipe"
    assert len(request.images) == 6
    times = [frame["time_s"] for frame in shown["frames"]]
    assert times == sorted(times)
    for frame, image in zip(shown["frames"], request.images, strict=True):
        assert (frame["time_s"], image) == sealed_frame(grading, frame["name"])
        assert frame["blake3"] == frame["sent_blake3"] == digest(image)


def test_two_witnesses_and_an_agent(grading, tmp_path):
    names = {"burst-desert": "desert", "burst-jungle": "coast", "burst-grove": "unclear"}
    named = {sealed_frame(grading, frame)[1]: biome for frame, biome in names.items()}
    assert len(named) == 3
    quotes = {
        "desert.cacti": ["function cactus() {\n return 1;"],
        "desert.foxes": ["function fox() { return 2; }"],
        "coast.reefs": ["function reef() {}"],
        "grove.blossom": ["animate();"],
    }
    seen = ("desert.cacti", "desert.foxes", "coast.palms", "coast.life")

    def script(request):
        items = re.findall(r"^- (\S+) \(in the", request.text, re.M)
        if "Which biome" in request.text:
            return json.dumps({"biome": named[request.images[0]]})
        if "Can you see" in request.text:
            return json.dumps({one: {"seen": one in seen, "saw": "something"} for one in items})
        if "tools" not in request.body:
            listed = {one: quotes.get(one, []) for one in items}
            return json.dumps(listed) if items else scores(request, lambda _: 9)
        if items == ["coast.life"]:  # it never stops
            return say("", tool_calls=[("read_lines", {"first": 1, "last": 2}), ("shell", {})])
        if request.messages[-1]["role"] != "tool":
            return say(
                "", tool_calls=[("search", {"text": {"coast.palms": "PALM"}.get(items[0], "fox")})]
            )
        return json.dumps({items[0]: [request.messages[-1]["content"].split("\n")[1]]})

    with ChatServer(script) as server:
        panel = {"reader": "reader", "eye": "eye"}
        file = panel_file(tmp_path, server.url, panel, witnesses={"agent_steps": 3}, **ONCE)
        opinions = judged(grading, file)
    drawn, empty = opinions["witnesses"]
    assert {one["frame"]: one["named"] for one in drawn["frames"]} == names
    told = {
        item["id"]: (
            item["finding"],
            item["seen"],
            [(q["by"], q["result"]) for q in item["quotes"]],
        )
        for item in drawn["items"]
        if item["seen"] is not None or item["quotes"]
    }
    assert told == {
        "desert.cacti": ("both", True, [("source", "code")]),
        "desert.foxes": ("frames", True, [("source", "comment"), ("agent", "comment")]),
        "desert.washes": ("neither", False, []),
        "coast.palms": ("settled", True, [("agent", "code")]),
        "coast.reefs": ("neither", False, [("source", "absent")]),
        "coast.life": ("frames", True, []),
        "grove.blossom": ("source", None, [("source", "code")]),
    }
    (palm,) = next(item["quotes"] for item in drawn["items"] if item["id"] == "coast.palms")
    assert "const palm" in PAGE.split("\n")[palm["lines"][0] - 1]
    assert {item["finding"] for item in empty["items"]} == {"neither"}

    blind = [request for request in server.requests if "Which biome" in request.text]
    assert len(blind) == 3 and len({request.text for request in blind}) == 1
    assert all(r.model == "eye" and "cactus()" not in r.text for r in server.requests if r.images)
    endless = next(one for one in manifests(opinions) if one["missing"])
    assert (endless["kind"], len(endless["turns"])) == ("agent", 2 + 3)
    assert "void quotes" in run("show", opinions["path"]).stdout


def test_the_sheet_shows_frames_and_keeps_source_as_text(grading, tmp_path):
    assert run("judge", grading.path, "--export-sheet", tmp_path / "sheet").exit_code == 0
    page = (tmp_path / "sheet" / "index.html").read_text()
    assert "&lt;img src=x" in page and "<script" not in page and "ephyr" not in page
    shown = re.findall(r'<img src="([^"]+)"', page)
    assert len(shown) == 6 and all((tmp_path / "sheet" / name).is_file() for name in shown)


def test_a_pack_without_a_rubric_gets_the_general_one_and_a_bad_one_is_refused(pack, tmp_path):
    grading = grade_trials([NamedTrial("empty", "page", b"")], pack=QUICK, store=tmp_path)
    with ChatServer(lambda request: scores(request, lambda _: 0)) as server:
        opinions = judged(grading, panel_file(tmp_path, server.url, {"a": "a"}, **ONCE))
    header = json.loads((Path(opinions["path"]) / "header.json").read_bytes())
    assert header["rubric"]["origin"] == "the installed pack basic"

    rubric = shutil.copytree(pack, tmp_path / "bad") / "mine.toml"
    rubric.write_text(rubric.read_text().rpartition("[[dimensions]]")[0])
    with pytest.raises(PackError, match=r"mine\.toml: dimensions: .* at least 4"):
        load_pack(rubric.parent)
