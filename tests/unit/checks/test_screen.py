"""The checks on text and on regions, on made-up frames."""

import cv2
import numpy as np
import pytest

from worldseal.checks import Evidence, find_check
from worldseal.packs import PackError, load_pack, new_pack
from worldseal.sandbox.evidence import Frame, Limits
from worldseal.sandbox.probes.input.evidence import Play, Span

BOX = [20, 10, 40, 30]


def picture(colour=(0, 0, 0), speck=False):
    """A dark window whose BOX has this colour."""
    made = np.zeros((50, 100, 3), np.uint8)
    made[10:30, 20:40] = colour
    if speck:
        made[40:43, 80:83] = 255
    return cv2.imencode(".png", made[:, :, ::-1])[1].tobytes()


def run(name, before, after, missing=None, **parameters):
    """Each frame is a picture of the scene, or the page's lines of text."""
    frames, pictures = [], {"page.png": picture((255, 255, 255))}
    for step, (frame, shown) in enumerate({"before": before, "after": after}.items()):
        is_text = isinstance(shown, list)
        pictures[f"{frame}.png"] = picture() if is_text else shown
        fields = {"play": "p", "step": 1 + 9 * step, "text": shown if is_text else None}
        files = {"scene": f"{frame}.png", "visitor": "page.png"}
        frames.append(Frame(name=frame, time_s=step, tags=(), canvases=(), **files, **fields))
    span = Span(name="click", what='click "Go"', first=1, last=2, missing=missing)
    plays = {"p": Play(steps_per_second=60, steps=10, spans=[span])}
    evidence = Evidence(limits=Limits(), frames=frames, pictures=pictures, plays=plays)
    return find_check(name)(**parameters).run(evidence)


@pytest.mark.parametrize(
    ("says", "lines", "found"),
    [
        ("You win", ["Time 3", "YOU  WIN!"], True),
        ("You win", ["You", "win"], True),
        ("You win", ["You winced"], False),
        ("You win", [], False),
        ("you're out", ["You\u2019re out"], True),
        ("Score: 1", ["score:1."], True),
        ("Score: 1", ["Score: 10"], False),
        ("Score: 1", ["Score: 1.5"], False),
        (3, ["Lives -3"], False),
        (3, ["Level1-3"], True),
        ("胜利", ["你胜利了"], True),
        (".*", ["anything"], False),
    ],
)
def test_text_is_matched_as_whole_words(says, lines, found):
    assert run("text", [], lines, says=says, at="after").passed is found
    assert run("text", [], lines, says=says, not_at="after").passed is not found


def test_text_that_shows_too_early_fails_at_that_frame():
    stated = {"says": "You win", "at": ["after"], "not_at": ["before"]}
    assert run("text", ["Go"], ["You win"], **stated).passed
    early = run("text", ["You win at the door"], ["You win"], **stated)
    assert (early.passed, early.actual) == (False, 'at before (0 s), the page says "You win"')
    never = run("text", ["Go"], ["Go", "on"], **stated)
    assert never.actual == 'at after (after: click "Go"), the page says only "Go / on"'


@pytest.mark.parametrize(
    ("colour", "stated", "passes"),
    [
        ((230, 20, 40), {}, True),
        ((120, 16, 16), {}, False),
        ((120, 16, 24), {"hue_degrees": 20}, True),
        ((224, 128, 32), {"hue_degrees": 20}, False),
        ((224, 180, 180), {"hue_degrees": 20}, False),
        ((230, 20, 40), {"box": [20, 10, 62, 30]}, False),
        ((230, 20, 40), {"box": [20, 10, 62, 30], "min_share": 0.4}, True),
        ((230, 20, 40), {"outside": True, "min_share": 0.001}, False),
        ((230, 20, 40), {"view": "visitor"}, False),
    ],
)
def test_a_region_has_a_colour(colour, stated, passes):
    stated = {"colour": "#e02020", "box": BOX, "at": "after", "not_at": "before"} | stated
    assert run("region-colour", picture(), picture(colour), **stated).passed is passes


def test_a_wrong_colour_is_named():
    result = run("region-colour", [], picture((1, 2, 200)), colour="#e02020", box=BOX, at="after")
    assert result.actual.endswith("0% has that colour, and the commonest is #0102c8")


@pytest.mark.parametrize(
    ("after", "box_changes", "rest_stays"),
    [
        (picture((0, 0, 40)), True, True),
        (picture((10, 10, 10)), False, True),
        (picture((0, 0, 40), speck=True), True, False),
    ],
    ids=["box", "too-faint", "also-elsewhere"],
)
def test_a_region_changes_and_the_rest_stays(after, box_changes, rest_stays):
    stated = {"between": ["before", "after"], "box": BOX}
    assert run("region-changes", picture(), after, **stated).passed is box_changes
    assert run("region-stays", picture(), after, **stated).passed is not box_changes
    assert run("region-stays", picture(), after, **stated, outside=True).passed is rest_stays


@pytest.mark.parametrize(
    ("name", "stated"),
    [
        ("region-stays", {"between": ["before", "after"]}),
        ("text", {"says": "Oops", "not_at": "after"}),
    ],
)
def test_nothing_passes_for_want_of_the_input_or_the_frames(name, stated):
    assert run(name, [], [], **stated).passed
    result = run(name, [], [], missing="no control says that", **stated)
    assert (result.passed, result.actual) == (False, 'could not click "Go": no control says that')
    assert find_check(name)(**stated).run(Evidence(limits=Limits())).passed is None


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('at = ["walk-end"]', 'at = ["early"]', "wins does not fit .* text is read only at"),
        ('at = ["walk-end"]', 'at = ["walk-start"]', "both in at and in not_at"),
        ('says = "{{words}}"', 'says = " "', "wins, says: there are no words"),
        (", 139]", ", 300]", "walks does not fit .* beyond the 480 by 270 window"),
        (", 139]", ", 120]", "walks does not fit .* has no pixel"),
        ('"{{tint.hex}}"', '"#808080"\nwith.hue_degrees = 20', "too grey"),
        ('between = ["walk-control-start"', 'between = ["early"', "two named frames"),
        ('between = ["walk-control-start"', 'between = ["walk-control-end"', "with itself"),
    ],
)
def test_a_check_that_could_never_be_measured_is_refused(tmp_path, old, new, words):
    new_pack(tmp_path, "game")
    manifest = tmp_path / "pack.toml"
    assert old in manifest.read_text()
    manifest.write_text(manifest.read_text().replace(old, new))
    with pytest.raises(PackError, match=words):
        load_pack(tmp_path)
