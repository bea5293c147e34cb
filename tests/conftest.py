import itertools
from pathlib import Path

import pytest

from tests.support import IN_DOCKER, QUICK, docker_engine, sweeps
from worldseal.grader import grade
from worldseal.sandbox.browser.canary import draw_canary

CANARIES = {}
TIERS_WITHOUT_A_BROWSER = ("unit", "released")


def pytest_addoption(parser):
    parser.addoption("--part", choices=sweeps.NAMES, help="run only this part of the sweep")


def pytest_collection_modifyitems(config, items):
    if part := config.getoption("part"):
        swept = [item for item in items if item.get_closest_marker("sweep")]
        parts = sweeps.parts_of(item.nodeid for item in swept)
        items[:] = [item for item, name in zip(swept, parts, strict=True) if name == part]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Hide Chromium and Docker from a test without a browser, its fixtures and its commands."""
    tier = item.path.relative_to(Path(__file__).parent).parts[0]
    with pytest.MonkeyPatch.context() as patch:
        if tier in TIERS_WITHOUT_A_BROWSER:
            absent = item.config.rootpath / "no-browser-in-quick-tests"
            patch.setenv("WORLDSEAL_CHROMIUM", str(absent))
            patch.setenv("DOCKER_HOST", f"unix://{absent}")
        return (yield)


@pytest.fixture(autouse=True)
def own_store(tmp_path, monkeypatch):
    """No test writes to the user's store."""
    monkeypatch.setenv("WORLDSEAL_STORE", str(tmp_path / "default-store"))


@pytest.fixture(scope="session")
def docker_host(tmp_path_factory):
    """A Docker engine with the sandbox image. Tests that use it belong to the group `docker`."""
    with docker_engine.running(tmp_path_factory.mktemp("docker")) as environment:
        yield environment


@pytest.fixture
def use_docker(request, monkeypatch):
    """A function that points the grader at the engine, or skips the rest of the test."""

    def use():
        for name, value in request.getfixturevalue("docker_host").items():
            monkeypatch.setenv(name, value)

    return use


@pytest.fixture(params=["bubblewrap", pytest.param("docker", marks=IN_DOCKER)])
def kind(request, use_docker):
    """Each sandbox in turn."""
    if request.param == "docker":
        use_docker()
    return request.param


def one_canary(rig):
    """A canary costs as much as a small page, so each kind of rig draws one in a process."""
    kind = rig.sandbox.name, rig.rasteriser
    if kind not in CANARIES:
        CANARIES[kind] = draw_canary(rig)
    return CANARIES[kind]


@pytest.fixture
def few_canaries(monkeypatch):
    monkeypatch.setattr("worldseal.grader.engine.local.draw_canary", one_canary)


@pytest.fixture
def grade_page(tmp_path, few_canaries):
    """Grade one page's file, text or bytes, and return its first trial."""
    numbers = itertools.count()

    def run(page, **options):
        file = page
        if not isinstance(page, Path):
            file = tmp_path / f"page-{next(numbers)}.html"
            file.write_bytes(page if isinstance(page, bytes) else page.encode())
        grading = grade(file, **{"sandbox": "bubblewrap", "pack": QUICK, "fresh": True, **options})
        trial = grading.results[0].trials[0]
        assert trial.fault != "infrastructure", trial.cause
        run.folder = grading.path / trial.folder
        return trial

    return run
