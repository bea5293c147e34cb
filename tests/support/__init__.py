"""What the tests share: where things are, and short ways to make and grade a page."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from worldseal.grader.cli import cli

ROOT = Path(__file__).parents[2]
CORPUS = ROOT.parent / "shared" / "corpus"
QUICK = Path(__file__).with_name("quick")
PLAYED = QUICK.with_name("played")
WORLDSEAL = str(Path(sys.executable).with_name("worldseal"))

needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="the real submissions in ../shared/corpus are not here"
)

IN_DOCKER = pytest.mark.xdist_group("docker")

THREE = """<script type="importmap">{"imports": {
  "three": "https://unpkg.com/three@0.160.0/build/three.module.js",
  "three/addons/": "https://unpkg.com/three@0.160.0/examples/jsm/"}}</script>"""


def sampled(names, *always):
    """Parameters of which CI runs those named, and `make sweep` the rest."""
    assert set(always) <= set(names)
    return [pytest.param(name, marks=[pytest.mark.sweep] * (name not in always)) for name in names]


def in_each_sandbox(cases, **in_ci):
    """Each case in each sandbox. CI runs the one named for the sandbox, `make sweep` the rest."""
    assert set(in_ci.values()) <= set(cases)
    return [
        pytest.param(kind, case, marks=marks + [pytest.mark.sweep] * (case != in_ci[kind]))
        for kind, marks in (("bubblewrap", []), ("docker", [IN_DOCKER]))
        for case in cases
    ]


def canvas_page(script="", before=""):
    """A page with a 2D canvas, and `paint(x)`, which draws a square at x."""
    return f"""<!DOCTYPE html><body style="margin:0">{before}<canvas width=960 height=540></canvas>
<script>
const pen = document.querySelector("canvas").getContext("2d");
function paint(x, colour = "#fc0", back = "#024") {{
  pen.fillStyle = back; pen.fillRect(0, 0, 960, 540);
  pen.fillStyle = colour; pen.fillRect(Math.round(x) % 900, 200, 60, 60);
}}
function animate(...colours) {{
  requestAnimationFrame(function frame(ms) {{ paint(ms / 9, ...colours); requestAnimationFrame(frame); }});
}}
{script}
</script>"""


MOVING = canvas_page("animate()")
STILL = canvas_page("paint(100)")


def worldseal(*arguments, **options):
    """Run the command as a user would."""
    command = [WORLDSEAL, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def in_process(*arguments):
    """The same, less a second of imports. It runs in this process's folder."""
    done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)


def results(done):
    """The rows of a command's JSON, by submission."""
    assert done.stdout, done.stderr
    return {row["submission"]: row for row in json.loads(done.stdout)["results"]}


def failed(trial):
    """The ids of the required checks that did not pass."""
    return {check.id for check in trial.checks if check.required and not check.passed}


def check(trial, check_id):
    return next(one for one in trial.checks if one.id == check_id)
