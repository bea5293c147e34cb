"""The Grader on pages, in a real sandbox."""

import time

import psutil

from tests.support import MOVING, QUICK, canvas_page
from worldseal.grader import Grader, grade

ENDLESS = canvas_page("while (true);")


def browsers():
    return psutil.Process().children(recursive=True)


def test_one_grader_through_an_outage_a_cancellation_and_a_reply(tmp_path, monkeypatch):
    reply = f"It has one <script> tag:\n```html\n{MOVING}\n```\nEnjoy!"
    store, before = tmp_path / "store", set(browsers())
    with Grader(QUICK, jobs=2, sandbox="bubblewrap", store=store) as grader:
        with monkeypatch.context() as outage:
            outage.setenv("WORLDSEAL_CHROMIUM", str(tmp_path / "absent"))
            assert grader.grade(reply).reward is None
        endless, good = grader.submit(ENDLESS), grader.submit(reply)
        while len({one.pid for one in psutil.Process().children()} - {p.pid for p in before}) < 2:
            assert not good.done()
            time.sleep(0.02)
        assert endless.cancel()
        result = good.result()
        assert (result.status, result.reward, result.feedback) == ("accepted", 1, "accepted")
        assert not store.exists()
        grader.seal({"alpha": [result]})
    assert set(browsers()) <= before

    (tmp_path / "reply.md").write_text(reply)
    (row,) = grade(tmp_path / "reply.md", pack=QUICK, sandbox="bubblewrap", store=store).results
    assert (row.trials[0].id, row.trials[0].attempts[0].reused) == (result.id, result.id)
