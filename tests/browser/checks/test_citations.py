"""A verdict cites the frames of the instants that it names."""

import json
import re

from tests.support import STILL, check


def test_equal_frames_are_cited_by_their_own_instants(grade_page):
    moves = check(grade_page(STILL), "moves")
    evidence = json.loads((grade_page.folder / "evidence.json").read_text())
    times = {f"{frame['name']}.png": frame["time_s"] for frame in evidence["frames"]}
    named = re.search(r"between (\S+) and (\S+) s", moves.actual).groups()
    assert [times[name] for name in moves.frames] == [float(time_s) for time_s in named]
    assert len({(grade_page.folder / name).read_bytes() for name in moves.frames}) == 1
