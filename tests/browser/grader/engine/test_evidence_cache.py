"""Evidence is reused only if this user sealed it, for this very page, and it is still whole."""

import shutil

from tests.support import MOVING, QUICK
from worldseal.grader import grade


def test_evidence_is_reused_until_something_changes(tmp_path):
    page, store = tmp_path / "page.html", tmp_path / "store"
    page.write_text(MOVING)

    def run(**options):
        grading = grade(page, **{"pack": QUICK, "sandbox": "bubblewrap", "store": store, **options})
        run.latest = grading.path / grading.results[0].trials[0].folder
        return grading.results[0].trials[0]

    first, again = run(), run()
    assert (first.attempts[-1].reused, again.attempts[-1].reused) == (None, first.id)
    assert again.id == first.id

    frame = run.latest / "early-1.png"
    frame.chmod(0o644)
    frame.write_bytes((run.latest / "early-2.png").read_bytes())
    mended = run()
    assert (mended.attempts[-1].reused, mended.id) == (None, first.id)

    assert run(fresh=True).attempts[-1].reused is None
    assert run(store=shutil.copytree(store, tmp_path / "received")).attempts[-1].reused is None
    page.write_text(MOVING + "<!-- changed -->")
    assert run().attempts[-1].reused is None
