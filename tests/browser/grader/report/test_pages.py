"""The report in a real browser, opened from disk and from a server on loopback."""

import functools
import http.server
import itertools
import json
import math
import re
import shutil
import threading
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.released.observe import unpack
from tests.support import PLAYED, QUICK, ROOT, canvas_page
from tests.support.boards import HOSTILE, seal_run
from tests.support.chat_server import ChatServer
from tests.support.forgery import REFERENCE, run, run_json
from tests.support.panels import judged, panel_file, scores
from tests.support.runs import TASKS, model_lane, solve, write_run
from worldseal.grader import grade, open_snapshot
from worldseal.grader.pipeline import NamedTrial, grade_trials
from worldseal.grader.seeds import SeedSet

MARKUP = HOSTILE[0]
SEEDS = SeedSet(salt="0" * 64, seeds=[str(2**127 + 1)])
# A trial's page is trial-SNAPSHOT-ENTRY-N, with the snapshots numbered as `site` gives them.
ISLAND, SCORED, WRONG_PLAN = "trial-5-0-1", "#board-6", "trial-7-2-1"

pytestmark = pytest.mark.xdist_group("report")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A report of every kind of trial, with markup wherever a stranger's text can go.

    Beside it are the reports `ranked`, of 17 entries on two pages, and `disclosed`.
    """
    folder = tmp_path_factory.mktemp("report")
    store, released = folder / "store", unpack(folder / "released")
    sealed = json.loads((released / "snapshots.json").read_text())
    island, plans, old_opinions = (
        released / "store" / sealed[name] for name in ("island", "plans", "opinions")
    )
    thrower = folder / "thrower.html"
    thrower.write_text(canvas_page(f"window.ran = 1; throw new Error(`{MARKUP}`)"))
    page = grade(thrower, pack=QUICK, sandbox="bubblewrap", store=store)
    played = grade(PLAYED / "page.html", pack=PLAYED, sandbox="bubblewrap", store=store)
    spec = (ROOT / "examples/carousel.json").read_text().replace('"span": 3}', '"span": 5}')
    specs = grade_trials([NamedTrial(MARKUP, "bounce", spec.encode())], pack="scenes", store=store)

    def answer(request):
        if request.model == "judge":
            return scores(request, lambda _: 12)
        return solve(request) if len(request.messages) > 2 else MARKUP

    with ChatServer(answer) as server:
        lane = model_lane(server, price={"input": 1, "output": 2}, retry={"rounds": 1})
        file = write_run(folder, lane, {"name": "stock", "built_in": True}, tasks=TASKS[:2])
        swept = open_snapshot(run_json("run", file, "--store", store)[1]["path"])
        opinions = judged(swept, panel_file(folder, server.url, {"j": "judge"}))
    statement = ("--author", MARKUP, "--text", MARKUP, "--task", TASKS[0])
    run("reply", swept.path, "--entry", "a", *statement, "--store", store)
    scored = seal_run(store, {"alder": "B", "birch": "A", "cedar": "B"}, ["stairs"], cost_usd=0.02)
    entries = {f"team {n}": "A f" if n % 2 else "f f" for n in range(16)} | {"winner": "A A"}
    ranked = seal_run(store, entries, ["stairs", "birdbath"], SEEDS)

    def report(name, *snapshots):
        done = run("report", *snapshots, "-o", folder / name, "--store", store)
        assert done.exit_code == 0, done.stderr

    first = (REFERENCE, page.path, specs.path, swept.path, island, scored.path, plans, played.path)
    report("site", *first, opinions["path"], old_opinions)
    report("site/disclosed", released / "disclosure")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("worldseal.grader.report.site._PARTIES_A_PAGE", 10)
        report("site/ranked", ranked.path)
    return folder / "site"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, site):
    """A tab that fails its test on a console error, a dialog or a request outside `page.home`."""
    tab, troubles, requests = browser.new_page(), [], []
    tab.on("console", lambda message: troubles.append(message.text))
    for event in ("pageerror", "dialog"):
        tab.on(event, troubles.append)
    tab.on("request", lambda request: requests.append(request.url))
    tab.home = f"{site.as_uri()}/"
    tab.visit = lambda path: tab.goto(tab.home + path)
    tab.trial = lambda name: tab.visit(f"pages/{name}.html")
    yield tab
    tab.close()
    assert not troubles and all(url.startswith(tab.home) for url in requests)


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_every_page_fits_and_runs_nothing_of_a_submission(width, scheme, page, site):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    kinds = ("index", "compare", "opinions-1", "entry-4-0", *(f"trial-{n}-0-1" for n in "12345678"))
    for file in (
        file for file in [site / "index.html", *site.glob("pages/*.html")] if file.stem in kinds
    ):
        page.goto(file.as_uri())
        page.evaluate(
            "document.querySelectorAll('details').forEach((part) => { part.open = true })"
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width, file.name
        assert page.evaluate("window.ran") is None and not page.locator("img[src=x]").count()
        light = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
        assert (light > 128) == (scheme == "light")


def test_a_trial_says_why_first_and_its_scrubber_works_by_keyboard(page):
    page.visit("index.html")
    page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_text("Skip to the content")
    page.get_by_role("link", name="stopped-orrery on page: rejected").press("Enter")
    expect(page.locator("main > section").first).to_contain_text("moves")
    expect(page.locator("main > section").first).to_contain_text("0.000% changed")
    expect(page.get_by_text("No pixel changes")).to_be_visible()
    expect(page.locator(".command")).to_contain_text(f"verify {REFERENCE.name} --replay --trial")

    page.visit("pages/trial-1-0-1.html")
    picture = page.locator(".scrubber img")
    before = picture.get_attribute("src")
    page.get_by_role("slider").press("Home")
    expect(page.locator(".scrubber output")).to_contain_text("(1 of")
    assert picture.get_attribute("src") != before
    assert picture.evaluate("(image) => image.decode().then(() => image.naturalWidth)") == 960


def test_errors_timelines_attempts_replies_and_opinions_are_shown_as_text(page):
    page.visit("pages/trial-2-0-1.html")
    expect(page.locator(".console")).to_contain_text(MARKUP)
    page.visit("pages/trial-3-0-1.html")
    expect(page.get_by_role("cell", name="timing")).to_have_count(2)
    expect(page.locator(".timeline .overruns")).to_have_count(2)
    page.visit("pages/trial-4-0-1.html")
    expect(page.locator(".round pre").first).to_have_text(MARKUP)
    expect(page.locator("aside.descriptive")).to_contain_text("descriptive")
    page.visit("index.html")
    expect(page.locator("#board-4 .reply blockquote")).to_have_text(MARKUP)
    sizes = "(text) => getComputedStyle(text).fontSize + getComputedStyle(text).color"
    row = page.locator("#board-4 tbody", has=page.locator(".reply"))
    assert row.locator("blockquote").evaluate(sizes) == row.locator("td").first.evaluate(sizes)
    expect(page.locator(".board tbody", has_text="stock")).to_contain_text("not a model")
    expect(page.locator("#board-4 .plot .dot")).to_have_count(1)


def names_on(page, section="main"):
    return page.locator(f"{section} .board tbody:visible th a").all_inner_texts()


def test_a_trial_shows_its_prompt_its_source_as_text_and_an_animation(page, site):
    page.trial("trial-2-0-1")
    prompt = page.get_by_role("region", name="What was asked")
    expect(prompt).to_have_text((QUICK / "prompt.md").read_text())
    expect(prompt).to_be_in_viewport()
    page.get_by_text("What was submitted").click()
    expect(page.locator(".source pre")).to_contain_text(f"throw new Error(`{MARKUP}`)")

    page.trial(ISLAND)
    animation = page.locator(".animation img")
    assert animation.evaluate("(image) => image.decode().then(() => image.naturalWidth)") == 480
    with Image.open(site / "pages" / animation.get_attribute("src")) as loop:
        assert loop.n_frames > 4
    page.emulate_media(reduced_motion="reduce")
    expect(animation).to_have_js_property("naturalWidth", 384)


def test_a_board_leads_with_the_figure_that_differs_and_claims_no_rank(page):
    page.visit("index.html")
    board = page.locator(SCORED)
    expect(board.locator(".description")).to_contain_text("Scene plans")
    assert names_on(page, SCORED) == ["birch", "alder", "cedar"]
    assert board.locator(".board strong").all_inner_texts() == ["1.00", "0.82", "0.82"]
    expect(board.locator(".order")).to_have_text(re.compile("by score.*not a ranking"))
    headings = board.locator(".board thead button").all_inner_texts()
    assert headings == ["Entry", "Status", "Score", "Latency"]
    expect(board.locator(".shared").first).to_contain_text("accepted 100%")
    board.get_by_role("link", name="alder", exact=True).click()
    expect(page.locator("#rivals tbody tr").first).to_have_text("birch -0.18")


@pytest.mark.parametrize("width", [1280, 360])
def test_tied_points_of_the_cost_chart_can_all_be_read(width, page):
    page.set_viewport_size({"width": width, "height": 800})
    page.visit("index.html")
    marks = page.locator(f"{SCORED} .dot circle").all()
    centres = [(box["x"], box["y"]) for box in (mark.bounding_box() for mark in marks)]
    assert len(centres) == 3
    assert min(itertools.starmap(math.dist, itertools.combinations(centres, 2))) >= 20


def test_a_ranked_board_is_paged_and_sorts_and_filters_whole(page):
    page.visit("ranked/index.html")
    expect(page.get_by_role("columnheader", name="Rank")).to_be_visible()
    assert names_on(page)[0] == "winner" and len(names_on(page)) == 10
    page.get_by_role("button", name="Entry").click()
    assert names_on(page)[:3] == ["team 0", "team 1", "team 3"]
    assert page.locator(".grid tbody th").all_inner_texts() == names_on(page)
    page.get_by_role("link", name="2", exact=True).click()
    assert len(names_on(page)) == 7

    page.set_viewport_size({"width": 360, "height": 800})
    page.get_by_role("link", name="All, to sort or filter").click()
    page.get_by_label("Sort by").select_option(label="Cost, highest first")
    page.get_by_role("searchbox").fill("TEAM 1 local:team")
    expected = [f"team {n}" for n in (15, 13, 11, 1, 10, 12, 14)]  # no cost if none was accepted
    assert names_on(page) == expected
    page.get_by_role("link", name="team 11").click()
    page.get_by_role("searchbox").fill("rejected")
    expect(page.locator("#trials tbody th:visible")).to_have_text("birdbath · 1")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("TEAM 1 local:team")
    assert names_on(page) == expected


def test_lost_points_come_first_and_have_their_places_on_the_map(page):
    page.trial(ISLAND)
    items = page.locator("#lost li")
    expect(items).to_have_count(6)
    expect(items.first).to_contain_text(
        re.compile("Cacti.*lost 3.*standing things in the desert", re.S)
    )
    expect(items.nth(2)).to_contain_text(re.compile(r"not measured\s+lost 0.25"))
    items.first.hover()
    cacti = page.locator(".area.now").bounding_box()
    desert = page.locator(".area.biome[data-item='4']").bounding_box()
    for start, size in (("x", "width"), ("y", "height")):
        assert (
            desert[start] < cacti[start] < cacti[start] + cacti[size] < desert[start] + desert[size]
        )
    expect(page.locator(".lost-map a")).to_have_count(5)  # the sun's light has no place
    expect(page.locator(".map-key")).to_contain_text("sea over the void")
    assert not re.search(r"[\[|~]|cover:", "".join(page.locator(".rung").all_text_contents()))

    page.locator(".rung summary").nth(2).click()
    expect(page.locator(".rung[open] tbody th").first).to_contain_text("desert.cacti")
    page.get_by_role("link", name="Show item 1 on the map").click()
    page.get_by_role("link", name="Entry").click()
    page.go_back()
    expect(page.locator(".rung[open] summary")).to_contain_text("WC003")


def test_a_plan_is_drawn_before_after_and_as_expected(page):
    page.trial(WRONG_PLAN)
    expect(page.get_by_role("region", name="What was asked")).to_have_text(
        re.compile("^Put a bird")
    )
    expect(page.locator(".scene h3")).to_have_text(["Before", "After this plan", "As expected"])
    after, expected = (
        float(new.get_attribute("x")[:-1]) for new in page.locator(".object.new").all()
    )
    assert expected < 50 < after  # it put the birdbath to the right of the fountain
    page.trial("trial-6-0-1")
    expect(page.locator(".builds h3")).to_have_text([re.compile("This plan"), "The reference"])


def test_what_is_withheld_or_held_out_is_not_drawn_and_a_full_score_is_explained(page):
    page.visit("ranked/pages/trial-1-0-1.html")
    expect(page.locator(".verdict")).to_have_text(re.compile(r"Score 1.00.*rejected"))
    expect(page.locator(".why")).to_contain_text("blind to")
    expect(page.locator(".asked")).to_contain_text("held-out seed")
    expect(page.locator(".builds img")).to_have_count(1)

    page.visit("disclosed/index.html")
    expect(page.locator(".notice.warning")).to_contain_text("is a disclosure")
    assert names_on(page) == ["wrong"] and not page.locator(".description").count()
    page.get_by_role("link", name="1 trial").click()
    expect(page.locator(".asked")).to_contain_text("Put a birdbath")
    expect(page.locator(".scene")).to_have_count(0)


def test_opinions_are_in_words_and_a_reply_shows_on_what_it_disputes(page):
    page.trial("opinions-2")
    tables = page.get_by_role("region")
    order = tables.and_(page.get_by_label("Leaving one judge out")).locator("tbody td").nth(1)
    expect(order).to_have_text(re.compile(r"^\w+ \([\d.]+\), \w+ \([\d.]+\), \w+ \([\d.]+\)$"))
    expect(page.get_by_label("Agreement").locator("tbody tr")).to_have_count(5)
    expect(page.get_by_text("20 rows with too few ratings")).to_be_visible()
    page.trial("trial-4-0-1")
    expect(page.locator(".disputed")).to_contain_text("it decides nothing")
    page.trial("trial-4-0-2")
    expect(page.locator(".disputed")).to_have_count(0)


def test_the_input_that_failed_is_shown_with_its_frames_and_on_the_path(page):
    page.trial("trial-8-0-1")
    gesture = page.locator(".gesture:visible")
    expect(gesture).to_contain_text(re.compile("hold W.*fails stays.*backwards .180°", re.S))
    expect(gesture.locator("figcaption strong")).to_have_text(["Before", "After", "With no input"])
    faced, went = (
        page.locator(f".stride.now .{part}").bounding_box() for part in ("faced", "went")
    )
    assert faced["y"] + faced["height"] < went["y"]  # it faces up the map, and went down it

    page.locator(".inputs a").first.click()
    expect(gesture).to_contain_text("The camera stayed as it was")
    expect(gesture.locator(".pointer circle")).to_have_attribute("cx", "25.0%")
    page.get_by_role("link", name="See the input").click()
    expect(gesture).to_contain_text("hold W")
    page.get_by_role("button", name="Previous").press("Enter")
    expect(gesture).to_contain_text("1 of 2")


def test_a_track_is_drawn_over_the_frames_where_its_body_goes(page, site):
    page.trial("trial-8-0-1")
    expect(page.locator("#tracks .bodies")).to_contain_text("ball: confirmed in")
    page.locator("#tracks").get_by_role("slider").press("Home")
    address = page.locator("#tracks .scrubber img").get_attribute("src")
    with Image.open(url2pathname(urlsplit(address).path)) as drawn:
        right_half = np.asarray(drawn)[:, drawn.width // 2 :, 0]
    rows, columns = np.nonzero(right_half > 70)  # at 0.2 s the ball itself is on the left
    assert abs(rows - len(right_half) / 2).max() < 5
    assert columns.max() / right_half.shape[1] == pytest.approx(
        3 / (6 * 0.4663 * 240 / 136), abs=0.03
    )


def test_copied_turns_back_into_copy(page):
    page.clock.install()
    page.trial("trial-1-0-1")
    page.get_by_role("button", name="Copy").click()
    expect(page.locator(".command button")).to_have_text(re.compile("Copied|Selected"))
    page.clock.run_for(2500)
    expect(page.locator(".command button")).to_have_text("Copy")


def test_comparing_keeps_its_pair_shows_differences_and_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 800})
    page.visit("pages/compare.html#5-0-1,1-1-1")
    left, right = (page.frame_locator(f"[title='{n} trial']") for n in ("First", "Second"))
    expect(page.locator("#count")).to_contain_text("results differ")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()
    assert page.url.endswith("#5-0-1,1-1-1")
    first, second = (side.locator(".scrubber img").bounding_box() for side in (left, right))
    assert first["x"] + first["width"] < second["x"] and abs(first["y"] - second["y"]) < 60
    left.get_by_role("slider").press("End")
    expect(right.locator(".missing")).to_contain_text("This trial has no frame")
    expect(right.locator(".scrubber img")).to_have_css("opacity", "0")

    page.get_by_label("First entry").select_option(index=0)
    page.get_by_label("Show").select_option(label="differences only")
    expect(page.locator(".pairs tbody th")).to_have_text(["Status", "moves"])


def test_two_trials_stand_side_by_side_on_a_web_server(page, site):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.home = f"http://127.0.0.1:{server.server_port}/site/"
        page.visit("pages/trial-1-1-1.html")
        page.get_by_role("link", name="Compare").click()
        left, right = (page.frame_locator(f"[title='{n} trial']") for n in ("First", "Second"))
        expect(left.locator("h1")).to_have_text("stopped-orrery on page")
        expect(right.locator("h1")).to_have_text("orrery on page")
        expect(right.get_by_role("slider")).to_be_visible()
        left.get_by_role("slider").press("End")
        expect(right.locator(".scrubber output")).to_contain_text("(8 of 8)")
        page.get_by_label("Second entry").select_option(index=2)
        expect(right.locator("h1")).to_contain_text("thrower")
        server.shutdown()
