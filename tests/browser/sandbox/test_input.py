"""The input probe in a real browser: what a page receives, and when."""

import json

import pytest

from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.capture import capture
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation.bubblewrap import Bubblewrap
from worldseal.sandbox.shots import Shots

# It writes what it hears on screen, one line for each event, with the step in which it came.
LISTENER = """<body style="margin:0;font:4px monospace"><canvas style="position:fixed"></canvas>
<div id="log" style="position:fixed;left:320px"></div>
<div style="position:fixed;left:150px;top:70px;width:20px;height:20px"></div>
<div id="menu" style="position:fixed;inset:0;background:#123;font-size:12px">Controls: WASD
  <button onclick="missing()">Settings</button><button id="go">Start game</button></div>
<div style="position:fixed;top:160px;font-size:10px">
  <div><span>Speed</span> <input type="range" max="10" id="speed"></div>
  <label>Paint <select id="paint"><option>Red<option value="b">Deep blue</select></label>
  <label><input type="checkbox" id="roof"> Roof</label> <button onclick="missing()">Break</button>
  <p style="opacity:0">faded</p><p style="color:transparent">clear</p></div>
<script>
const canvas = document.querySelector("canvas");
canvas.getContext("2d").fillRect(0, 0, 50, 50);
const say = (...words) => log.append(Object.assign(document.createElement("div"), {
  textContent: JSON.stringify([Math.round(performance.now() * 0.06), ...words]) }));
go.onclick = () => menu.remove();
for (const type of ["keydown", "keyup"]) addEventListener(type, (e) => say(type, e.isTrusted, e.code, e.key, e.keyCode));
addEventListener("wheel", (e) => say("wheel", e.isTrusted, e.deltaY));
addEventListener("change", (e) => say(e.target.id, e.target.type == "checkbox" ? e.target.checked : e.target.value));
canvas.onpointermove = (e) => e.buttons && say("drag", e.isTrusted, e.buttons, e.shiftKey, e.clientX, e.movementX);
canvas.onmousemove = (e) => document.pointerLockElement && say("look", e.isTrusted, e.movementX, e.movementY);
canvas.nextElementSibling.nextElementSibling.onclick = () => canvas.requestPointerLock();
document.onpointerlockchange = () => say("lock", document.pointerLockElement === canvas);
</script>"""


def played(page, **inputs):
    shots = Shots(width=480, height=240, horizon_s=2, pairs=0, inputs=inputs)
    return capture(BrowserSetup(Bubblewrap()), page.encode(), "1", shots, Limits())


def heard(evidence, frame):
    return [json.loads(line) for line in evidence.frame(frame).text if line.startswith("[")]


def test_a_page_gets_trusted_events_at_their_steps_and_a_control_gets_none():
    actions = [
        {"keys": ["w"], "for_s": 0.5},
        {"drag": [[10, 10], [50, 10]], "button": "right", "holding": ["Shift"], "for_s": 0.03},
        {"wheel": 120},
        {"set": "speed", "to": 7},
        {"set": "Paint", "to": "deep blue"},
        {"set": "Roof", "to": True},
        {"click": "Nowhere"},
        {"click": [160, 80]},
        {"wait_s": 0.1},
        {"look": [900, -40]},
        {"key_down": "Escape"},
        {"wait_s": 0.1},
        {"look": [5, 5]},
        {"click": "break"},
        {"frame": "end"},
    ]
    evidence = played(LISTENER, all={"start": True, "control": True, "actions": actions})
    play = evidence.plays["all"]
    begun = play.named("start")[0].last
    assert [[step - begun, *rest] for step, *rest in heard(evidence, "all-end")] == [
        [0, "keydown", True, "KeyW", "w", 87],
        [30, "keyup", True, "KeyW", "w", 87],
        [30, "keydown", True, "ShiftLeft", "Shift", 16],
        [30, "drag", True, 2, True, 30, 20],
        [31, "drag", True, 2, True, 50, 20],
        [32, "keyup", True, "ShiftLeft", "Shift", 16],
        [32, "wheel", True, 120],
        [32, "speed", "7"],
        [32, "paint", "b"],
        [32, "roof", True],
        [32, "lock", True],
        [38, "look", True, 900, -40],
        [38, "lock", False],
    ]
    assert [span.missing for span in play.spans if span.missing] == [
        'nothing on screen that can be clicked reads "Nowhere"'
    ]
    assert [error.message for error in evidence.errors] == [
        "ReferenceError: missing is not defined"
    ]

    control = evidence.frame("all-control-end")
    assert control.step == evidence.frame("all-end").step
    assert control.text == ("Speed", "Paint Roof Break")
    assert evidence.plays["all-control"].events == tuple(e for e in play.events if e.setup)


@pytest.mark.sweep
def test_words_are_joined_only_where_they_touch():
    page = """<p><button>Go 12</button><b>84</b><p>Ready<br><b>You</b> <i>win</i>
    <p><span style="margin:9px">3</span><span>4</span><p><b>W</b>on 1<i>0</i>%
    <p><button style="all:unset">Up</button><button style="all:unset">Down</button>"""
    evidence = played(page, a={"actions": [{"frame": "b"}]})
    assert evidence.frame("a-b").text == ("Go 12 84", "Ready You win", "3 4", "Won 10%", "Up Down")


ON_DEMAND = """<body style="margin:0"><script type="module">
import * as THREE from "https://unpkg.com/three@0.160.0/build/three.module.js";
const renderer = new THREE.WebGLRenderer();
renderer.setSize(innerWidth, innerHeight);
document.body.append(renderer.domElement);
const camera = new THREE.PerspectiveCamera(90, 2);
const scene = new THREE.Scene().add(new THREE.Mesh(new THREE.BoxGeometry(), new THREE.MeshNormalMaterial()));
camera.position.z = 3;
renderer.render(scene, camera);
onkeydown = () => { camera.position.x += 1; renderer.render(scene, camera); };
</script>"""


@pytest.mark.sweep
def test_a_page_that_draws_only_in_answer_to_input_shows_it_in_the_next_frame():
    actions = [{"frame": "before"}, {"wait_s": 0.5}, {"keys": ["d"]}, {"frame": "after"}]
    evidence = played(ON_DEMAND, step={"actions": actions})
    before, after = (evidence.frame(f"step-{name}").scene for name in ("before", "after"))
    assert evidence.pictures[before] != evidence.pictures[after]
    poses = evidence.plays["step"].poses
    assert [(pose.step, pose.eye) for pose in poses] == [(0, (0, 0, 3)), (32, (1, 0, 3))]
    assert poses[1].project((0, 0, 0)) == pytest.approx((-1 / 6, 0))
