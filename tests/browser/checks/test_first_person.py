"""`first-person` on games in many styles: each fault fails its own check, and nothing else does."""

from pathlib import Path

import pytest

from tests.support import CORPUS, needs_corpus, sampled
from worldseal.packs import load_pack
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.capture import capture
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation.bubblewrap import Bubblewrap

GAME = Path(__file__).with_name("first_person_game.html")
FAILS = {
    "narrow ws-reversed low-walls no-collision": "walks walls",
    "narrow fast flat draws-once-started": "",
    "narrow sticks torch long-menu": "",
    "in-a-corner inertia sways no-menu prize": "",
    "ice bounces countdown post": "",
    "slow right-drag weapon map-first glass": "",
    "unlocked keydown-only enter low-walls": "",
    "hover half-rate": "",
    "world-axes narrow": "walks strafes",
    "mirrored faces-east inertia": "walks strafes",
    "euler-folds sways": "walks strafes",
    "ad-swapped y-inverted sways": "strafes tilts",
    "no-s x-inverted right-drag": "walks turns",
    "ad-turn no-mouse": "strafes turns tilts",
    "xyz unlocked": "level",
    "xyz": "tilts level",  # facing backward, up is down
    "turns-about-own-axes looks-only-ahead": "level walls",
    "world-axes no-collision": "walks strafes walls",
    "walls-drawn-aside": "walls",
    "nan": "not-blank walks strafes turns tilts level walls",
    "picture-mirrored": "strafes turns",
    "body leans": "",
    "slow low-walls no-collision": "walls",
    "cut-out plants": "",
    "plants kerbs faces-east": "",
    "plants dome": "",
    "dome only-outer-walls": "walls",
    "dome thick-ground only-outer-walls": "walls",
    "panels": "walls",  # fences that stop nobody
    "grass": "",
    "hedges low-walls prize": "",
    "cut-out plants grass no-collision": "walls",
    "hedges low-walls no-collision": "walls",
    "orbits low-walls": "turns walls",  # the camera trails the player into walls
}
RANDOM_MAZE = Path(__file__).with_name("random_maze_game.html")
RANDOM_MAZE_FAILS = {
    "dark gun bricks bobs ray two-menus": "",
    "dark minimap flickers wide slow keeps-far merged loading": "",
    "start-marker instanced sound-on slow": "",
    "tiny planes pushes-back locks-canvas small wins-early reloads": "",
    "huge pushes-out draws-on-change small-menu walls-rise": "",
    "room flat gun fast": "",
    "rough small": "",
    "leaks-westward": "walls",
    "holds-along-z-only": "walls",
    "by-distance": "walls",
    "never-lets-go": "walls",
    "grid-half-off narrow fast ad-swapped": "strafes walls",
    "outside no-collision ad-swapped": "strafes walls",
    "in-a-wall no-collision ws-reversed": "walks walls",
}


def failures(page):
    task = load_pack("play").pose("first-person").task
    evidence = capture(BrowserSetup(Bubblewrap()), page, "1", task.shots, Limits())
    results = {use.id: use.check.run(evidence) for use in task.checks}
    return {name: result.actual for name, result in results.items() if not result.passed}


@pytest.mark.parametrize(
    "traits", sampled(FAILS, "narrow ws-reversed low-walls no-collision", "cut-out plants")
)
def test_each_fault_fails_its_own_check(traits):
    failed = failures(GAME.read_bytes().replace(b"TRAITS", traits.encode()))
    assert list(failed) == FAILS[traits].split(), failed


@pytest.mark.sweep
@pytest.mark.parametrize("traits", RANDOM_MAZE_FAILS)
def test_each_fault_of_a_random_maze_fails_its_own_check(traits):
    failed = failures(RANDOM_MAZE.read_bytes().replace(b"TRAITS", traits.encode()))
    assert list(failed) == RANDOM_MAZE_FAILS[traits].split(), failed


@pytest.mark.sweep
def test_a_scene_that_breaks_at_a_key_is_the_pages_fault():
    assert "loads" in failures(RANDOM_MAZE.read_bytes().replace(b"TRAITS", b"drops-a-geometry"))


@needs_corpus
@pytest.mark.sweep
@pytest.mark.parametrize(
    ("file", "fails"),
    [
        ("games/voxel/round-0.html", ""),
        ("games/voxel/round-9.html", ""),
        # Its player starts within a wall's collision box, so every step is refused.
        ("pages/claude-opus-4-1-20250805/architectural_walkthrough.html", "walks strafes walls"),
    ],
)
def test_real_games(file, fails):
    failed = failures((CORPUS / file).read_bytes())
    assert list(failed) == fails.split(), failed
