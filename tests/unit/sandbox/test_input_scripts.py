"""Input scripts as data, and the choice of what to click."""

import pickle

import pytest
from pydantic import ValidationError

from worldseal.packs.model import explain
from worldseal.sandbox.probes.input.keys import key_event
from worldseal.sandbox.probes.input.screen import Control, labelled, start_button
from worldseal.sandbox.shots import Shots

MAP = ["#####", "#S.G#", "#####"]


def actions(*listed, **more):
    return {"go": {"actions": listed, **more}}


@pytest.mark.parametrize(
    ("inputs", "says"),
    [
        (actions({"keys": ["Hyper"]}), "inputs.go.actions.0.keys.0: there is no key 'Hyper'"),
        (actions({"wait_s": 1}, {}), "inputs.go.actions.1: an action needs one of wait_s,"),
        (actions({"wait_s": 1, "wheel": 0}), "this has wait_s and wheel"),
        (actions({"wheel": 1, "for_s": 2}), "actions.0: wheel does not take for_s"),
        (actions({"set": "Speed"}), "actions.0: set needs a value in `to`"),
        (actions({"wait_s": -1}), "inputs.go.actions.0.wait_s: Input should be greater than 0"),
        (actions({"click": [960, 5]}), "actions.0.click: (960, 5) is outside the 960 by 540"),
        (actions({"wait_s": 301}), "go.actions: they take 301 seconds, and the limit is 300"),
        (actions({"drag": [[0, 0], [9, 9]], "for_s": 40}), "2403 events, and the limit is 2000"),
        (actions(*({"frame": f"f{n}"} for n in range(33))), "33 frames, and the limit is 32"),
        (actions(*[{"wheel": 1}] * 501), "inputs.go.actions: Tuple should have at most 500"),
        (actions({"frame": "a"}, {"frame": "a"}), "go.actions: 2 frames are called go-a"),
        (actions({"frame": "a"}, {"frame": "control-a"}, control=True), "called go-control-a"),
        ({**actions({"wheel": 1}), "go-on": {"policy": "first-person"}}, "so rename go-on"),
        ({"early": {"policy": "first-person"}}, "inputs.early: that name is reserved"),
        ({"go": {}}, "inputs.go: give either actions or a policy"),
        ({"go": {"policy": "first-person", "start": True}}, "inputs.go: a policy decides on"),
        ({"go": {"policy": "../probe"}}, "inputs.go.policy: `use` must name a policy: "),
        ({"go": {"policy": {"use": "maze", "map": MAP}}}, "inputs.go.policy.cell: Field required"),
        ({"go": {"policy": {"use": "maze", "map": ["S#G"], "cell": 1}}}, "map: no way leads"),
        ({"go": {"policy": {"use": "maze", "map": ["S.G", "#"], "cell": 1}}}, "equally long"),
    ],
)
def test_a_bad_script_is_refused_by_its_key(inputs, says):
    with pytest.raises(ValidationError) as refusal:
        Shots(inputs=inputs)
    assert says in explain(refusal.value)


def test_scripts_survive_json_and_pickling_and_name_their_frames():
    route = {"policy": {"use": "maze", "map": MAP, "cell": 2}}
    shots = Shots(inputs={**actions({"keys": ["w"]}, {"frame": "end"}, control=True), "on": route})
    assert Shots.model_validate_json(shots.model_dump_json()) == shots
    assert pickle.loads(pickle.dumps(shots)) == shots
    assert shots.selectors() - Shots().selectors() == {
        *("input", "go", "on", "go-end", "go-control-end")
    }
    assert shots.probe_names() - Shots().probe_names() == {"input"}


def test_a_key_types_what_the_modifiers_make_of_it():
    shifted = key_event("KeyW", down=True, held={"ShiftLeft"})
    assert (shifted["key"], shifted["text"], shifted["modifiers"]) == ("W", "W", 8)
    assert key_event("KeyW", down=True, held={"ControlLeft"})["text"] == ""
    assert key_event("KeyW", down=True, held={"KeyW"})["autoRepeat"]
    assert key_event("ShiftLeft", down=False, held={"ShiftLeft"})["modifiers"] == 0


def controls(*listed):
    """`[Play]` is a button, and a leading `~` covers it."""
    return [
        Control(
            index=index,
            label=text.strip("~[]"),
            kind="button" if text.endswith("]") else "text",
            covered=text.startswith("~"),
        )
        for index, text in enumerate(listed)
    ]


@pytest.mark.parametrize(
    ("listed", "hidden", "chosen"),
    [
        (["Click to play", "[How to play]", "[▶ START]"], True, "▶ START"),
        (["~[Play]", "[Restart]", "[Start tour]"], True, None),
        (["[Jugar]"], True, "Jugar"),
        (["[Sound: on]", "[Start (with sound)]"], False, "Start (with sound)"),
        (["Click to play - R to restart"], True, "Click to play - R to restart"),
        (["[Lights]", "Click to look around"], False, None),
        (["A maze", "Click to play"], True, "Click to play"),
    ],
)
def test_the_start_button_is_told_from_other_buttons(listed, hidden, chosen):
    button = start_button(controls(*listed), any_button=hidden)
    assert (button and button.label) == chosen


def test_a_label_finds_the_control_that_means_it():
    listed = controls("Reset", "~[Reset]", "[Reset all doors]", "[Reset!]", "[Preset]", "[+]")
    assert [labelled(listed, label).index for label in ("reset", "Doors", "+")] == [3, 2, 5]
    assert labelled(listed, "set") is None
