"""`first-person` on games in many styles: each fault fails its own check, and nothing else does."""

from pathlib import Path

import pytest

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
    "turns-about-own-axes looks-only-ahead": "level walls",
    "world-axes no-collision": "walks strafes walls",
    "walls-drawn-aside": "walls",
    "nan": "not-blank walks strafes turns tilts level walls",
    "picture-mirrored": "strafes turns",
}


def failures(page):
    task = load_pack("play").pose("first-person").task
    evidence = capture(BrowserSetup(Bubblewrap()), page, "1", task.shots, Limits())
    results = {use.id: use.check.run(evidence) for use in task.checks}
    return {name: result.actual for name, result in results.items() if not result.passed}


@pytest.mark.parametrize(
    "traits",
    [pytest.param(name, marks=[pytest.mark.sweep] * bool(n)) for n, name in enumerate(FAILS)],
)
def test_each_fault_fails_its_own_check(traits):
    failed = failures(GAME.read_bytes().replace(b"TRAITS", traits.encode()))
    assert list(failed) == FAILS[traits].split(), failed
