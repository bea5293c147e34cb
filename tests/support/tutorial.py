"""The pack in docs/tutorial.md."""

import re

from tests.support import ROOT

TEXT = (ROOT / "docs/tutorial.md").read_text()
FILES = dict(re.findall(r"^`(contest/\S+)`\n\n```\w+\n(.*?)^```", TEXT, re.S | re.M))


def write_pack(folder):
    """Save the files as a reader would, and return the pack's folder."""
    (folder / "contest").mkdir(exist_ok=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder / "contest"
