"""The report in a real browser, opened from disk and from a server on loopback."""

import functools
import http.server
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import QUICK, ROOT, canvas_page
from tests.support.boards import HOSTILE, seal_run
from tests.support.chat_server import ChatServer
from tests.support.forgery import REFERENCE, run, run_json
from tests.support.panels import judged, panel_file, scores
from tests.support.runs import TASKS, model_lane, solve, write_run
from worldseal.grader import grade, open_snapshot
from worldseal.grader.pipeline import NamedTrial, grade_trials

MARKUP = HOSTILE[0]

pytestmark = pytest.mark.xdist_group("report")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A report of every kind of trial, with markup wherever a stranger's text can go."""
    folder = tmp_path_factory.mktemp("report")
    store = folder / "store"
    thrower = folder / "thrower.html"
    thrower.write_text(canvas_page(f"window.ran = 1; throw new Error(`{MARKUP}`)"))
    page = grade(thrower, pack=QUICK, sandbox="bubblewrap", store=store)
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
    run("reply", swept.path, "--entry", "a", "--author", MARKUP, "--text", MARKUP, "--store", store)
    paths = (REFERENCE, page.path, specs.path, swept.path, opinions["path"])
    done = run("report", *paths, "-o", folder / "site", "--store", store)
    assert done.exit_code == 0, done.stderr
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
    yield tab
    tab.close()
    assert not troubles and all(url.startswith(tab.home) for url in requests)


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_every_page_fits_and_runs_nothing_of_a_submission(width, scheme, page, site):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    kinds = ("index", "compare", "opinions-1", "entry-4-0", *(f"trial-{n}-0-1" for n in "1234"))
    for file in (file for file in site.rglob("*.html") if file.stem in kinds):
        page.goto(file.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach((one) => { one.open = true })")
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
    expect(page.locator(".reply blockquote")).to_have_text(MARKUP)
    sizes = "(text) => getComputedStyle(text).fontSize + getComputedStyle(text).color"
    row = page.locator("tbody", has=page.locator(".reply"))
    assert row.locator("blockquote").evaluate(sizes) == row.locator("td").first.evaluate(sizes)
    expect(page.locator(".board tbody", has_text="stock")).to_contain_text("not a model")
    expect(page.locator(".plot .dot")).to_have_count(1)


def test_a_long_list_can_be_filtered(page, tmp_path):
    many = seal_run(tmp_path / "store", {"long": "A" * 15 + "x"})
    run("report", many.path, "-o", tmp_path / "site")
    page.home = f"{tmp_path.as_uri()}/site/"
    page.visit("pages/entry-1-0.html")
    page.get_by_role("searchbox").fill("Rejected")
    expect(page.locator("#trials tbody tr:visible")).to_have_count(1)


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
