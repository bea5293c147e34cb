"""A party's whole way through a round, in a real browser. Screenshots go to the test's folder."""

import contextlib
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import MOVING, PLAYED, QUICK, STILL, in_process
from tests.support.boards import HOSTILE
from tests.support.service import close, new_round, right, serving, wrong
from worldseal.snapshots import StoreError

MARKUP = HOSTILE[0]
ROUNDS = {
    "plans": ({}, "stairs", wrong(), right()),
    "pages": ({"pack": QUICK, "tasks": ()}, "page", STILL.encode(), MOVING.encode()),
}


@pytest.fixture
def page():
    """A tab that fails its test on a dialog, a script's error or a breach of the page's policy."""
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        tab, troubles = playwright.chromium.launch(executable_path=program).new_page(), []
        tab.on("console", lambda line: "status of 40" in line.text or troubles.append(line.text))
        for event in ("pageerror", "dialog"):
            tab.on(event, troubles.append)
        yield tab
    assert not troubles


def tab_to(page, target):
    """Reach something with the Tab key alone."""
    expect(target).to_be_enabled()
    for _ in range(40):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the keyboard cannot reach {target}")


def press(page, role, name):
    tab_to(page, page.get_by_role(role, name=name, exact=True))
    page.keyboard.press("Enter")


def save(page, name, folder):
    with page.expect_download() as download:
        press(page, "link", name)
    download.value.save_as(file := folder / download.value.suggested_filename)
    return file


def drop(page, name, data):
    make = "([name, text]) => { const d = new DataTransfer(); d.items.add(new File([text], name)); return d }"
    transfer = page.evaluate_handle(make, [name, data.decode()])
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})


@pytest.mark.parametrize(
    ("kind", "width", "scheme"),
    [("plans", 360, "light"), pytest.param("pages", 1280, "dark", marks=pytest.mark.sweep)],
)
def test_from_signing_in_to_a_verified_receipt(page, tmp_path, kind, width, scheme):
    settings, task, failing, passing = ROUNDS[kind]
    round_ = new_round(tmp_path / "round", MARKUP, **settings)
    page.set_viewport_size({"width": width, "height": 740})
    page.emulate_media(color_scheme=scheme)

    def look(name, text):
        expect(page.locator("main")).to_contain_text(text)
        page.wait_for_load_state()
        page.screenshot(path=tmp_path / f"{name}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    with serving(round_, sandbox="bubblewrap") as client:
        page.goto(client.url)
        for token, name, text in (
            ("wsl_mistyped", "1-sign-in", "That token is unknown"),
            (round_.tokens[MARKUP], "2-tasks", MARKUP),
        ):
            tab_to(page, page.get_by_label("The token"))
            page.keyboard.insert_text(token)
            page.keyboard.press("Enter")
            look(name, text)
        assert page.evaluate("document.cookie") == ""

        press(page, "link", task)
        look("3-task", round_.instance(task, 1).prompt[:40])
        stored = round_.files.add
        with pytest.MonkeyPatch.context() as patch:
            # Its result cannot be written yet, so the page has something to watch.
            patch.setattr(round_.files, "add", lambda data: only(failing, data, stored))
            tab_to(page, page.locator("#file"))
            with page.expect_file_chooser() as chooser:
                page.keyboard.press("Space")
            chooser.value.set_files({"name": "<b>a.txt", "mimeType": "", "buffer": failing})
            press(page, "button", "Upload")
            look("4-waiting", "is being graded")
        look("5-rejected", "Expected")
        expect(page.locator("#state")).to_contain_text("rejected")
        expect(page.locator("header.heading")).to_contain_text("<b>a.txt")
        picture = page.locator("main figure img").first
        picture.scroll_into_view_if_needed()
        expect(picture).not_to_have_js_property("naturalWidth", 0)
        expect(page.get_by_role("region", name="What was asked")).to_be_visible()
        expect(page.get_by_role("img", name="The reference")).to_have_count(0)
        first = save(page, "Save the receipt", tmp_path)

        drop(page, "fixed", passing)
        look("6-accepted", "Every required check passed")
        second = save(page, "Save the receipt", tmp_path)
        press(page, "link", task)
        look("7-uploads", "Your uploads")

        close(round_, "--sandbox", "bubblewrap", "--jobs", 1)
        drop(page, "late", passing)
        expect(page.get_by_role("alert")).to_contain_text("the round is closed")
        press(page, "link", "Tasks")
        look("8-sealed", "Final result")
        for name in ("Download the disclosure", "Signature", "Seeds"):
            save(page, name, tmp_path)
        suggested = page.locator(".command code").inner_text().split()[1:]
        press(page, "button", "Sign out")
        expect(page.get_by_role("heading")).to_have_text("Sign in")

    assert second.name in suggested
    with contextlib.chdir(tmp_path):
        done = in_process(*suggested, "--receipt", first, "--signers", round_.folder / "signers")
    assert done.returncode == 0 and "1 graded, 1 replaced" in done.stdout, done.stdout


@pytest.mark.sweep
@pytest.mark.parametrize("feedback", ["full", "status"])
def test_a_party_sees_inputs_and_tracks_only_with_full_feedback(page, tmp_path, feedback):
    round_ = new_round(tmp_path / "round", "party", pack=PLAYED, tasks=(), feedback=feedback)
    with serving(round_, sandbox="bubblewrap") as client:
        party = client("party")
        upload = party.graded(party.upload((PLAYED / "page.html").read_bytes(), "page"))
        page.set_extra_http_headers({"Authorization": party.headers["Authorization"]})
        page.goto(f"{client.url}/submissions/{upload['id']}/")
        expect(page.locator("#state")).to_contain_text("rejected")
        page.screenshot(path=tmp_path / "trial.png", full_page=True)
        pictures = page.locator(".gesture:visible img, #tracks img, .animation img")
        expect(pictures).to_have_count(5 if feedback == "full" else 0)
        for picture in pictures.all():
            picture.scroll_into_view_if_needed()
            expect(picture).not_to_have_js_property("naturalWidth", 0)


def only(allowed, data, store):
    if data != allowed:
        raise StoreError("there is no room")
    return store(data)
