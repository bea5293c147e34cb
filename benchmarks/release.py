"""This checkout beside an earlier release, by turns in one run, and beside plain Playwright.

    git worktree add ../release 93cefbf
    python -m venv ../release/.venv && ../release/.venv/bin/pip install ../release
    python benchmarks/release.py ../release/.venv/bin/worldseal ../shared/corpus

It needs the machine to itself, for some hours unless `--part` or `--sample` is given. It exits 1
if a target is missed, or if a page or spec gets another status than the release gives it.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any, TypeVar

import psutil
import stock
from workloads import TASK_SEED, write_solutions

from worldseal.sandbox.encoding import decode
from worldseal.sandbox.mirror import Mirror, PageMirror

OURS = Path(sys.executable).with_name("worldseal")
ORRERY = Path(__file__).parents[1] / "examples/orrery"
JOBS, SPECS, COMMAND_ROUNDS = 2, 220, 5
# A virtual machine's pace drifts within minutes, so single pages are timed a few at a time.
PAGES_IN_A_TURN = 12
LONE_ISLAND, BEYOND_THE_RELEASE = "fable", "gpt-6-astra"
MIN_BUSY = 0.85

T = TypeVar("T")
Line = tuple[str, bool]  # a figure, and whether it meets its target


@dataclass(frozen=True)
class Timed:
    """One `grade` command. `busy` is the share of all cores in use, and `trials` are by file."""

    seconds: float
    busy: float
    trials: dict[str, dict[str, Any]]
    sealed_bytes: int


def grade(command: Path, paths: Sequence[Path], *options: object) -> Timed:
    with tempfile.TemporaryDirectory() as store:
        always = ["--sandbox", "bubblewrap", "--store", store, "--json"]
        line = [str(part) for part in (command, "grade", *paths, *options, *always)]
        psutil.cpu_percent()
        started = time.monotonic()
        done = subprocess.run(line, capture_output=True, text=True, check=False)
        seconds, busy = time.monotonic() - started, psutil.cpu_percent() / 100
        if done.returncode not in (0, 1):
            sys.exit(f"{command} did not finish, so there is nothing to compare:\n{done.stderr}")
        sealed = json.loads(done.stdout)
        size = sum(f.stat().st_size for f in Path(sealed["path"]).rglob("*") if f.is_file())
    trials = {row["source"]: row["trials"][0] for row in sealed["results"]}
    return Timed(seconds, busy, trials, size)


def ratio(what: str, ours: float, theirs: float, most: float, unit: str = "s") -> Line:
    figures = f"{ours:.2f} {unit} over {theirs:.2f} = {ours / theirs:.2f}"
    return f"{what}: {figures}, for at most {most}", ours <= most * theirs


def changed_statuses(ours: Timed, theirs: Timed) -> Iterator[Line]:
    for file, trial in ours.trials.items():
        if (was := theirs.trials[file]["status"]) != trial["status"]:
            yield f"{file} was {was}, and is {trial['status']}", False


@dataclass(frozen=True)
class Comparison:
    """Each part yields its lines as it goes."""

    release: Path
    corpus: Path
    sample: int | None
    rounds: int
    scratch: Path

    def median_page(self) -> Iterator[Line]:
        # It is graded first, by order and by size, and so pays for the canary.
        first = self.scratch / "a-first.html"
        first.write_text("<!doctype html><p>first" + " " * 200_000)
        pages, ours, theirs = self._pages(), list[float](), list[float]()
        for at in range(0, len(pages), PAGES_IN_A_TURN):
            some = pages[at : at + PAGES_IN_A_TURN]
            for turn in self._by_turns([first, *some], "--jobs", 1):
                yield from changed_statuses(*turn)
                for seconds, timed in zip((ours, theirs), turn, strict=True):
                    seconds += (timed.trials[str(page)]["attempts"][-1]["wall_s"] for page in some)
        what = f"the median of {len(pages)} pages, on a warm engine"
        yield ratio(what, median(ours), median(theirs), 0.35)

    def page_batch(self) -> Iterator[Line]:
        pages = self._pages()
        yield from self._batch(f"{len(pages)} pages as one batch", 0.5, pages)

    def command(self) -> Iterator[Line]:
        self._warm([ORRERY / "world.html"])
        turns = [turn for _ in range(COMMAND_ROUNDS) for turn in self._by_turns([ORRERY])]
        ours, theirs = (
            median(timed.seconds for timed in side) for side in zip(*turns, strict=True)
        )
        yield ratio("grade examples/orrery, the whole command", ours, theirs, 0.5)

    def specs(self) -> Iterator[Line]:
        count = self.sample or SPECS
        write_solutions("scenes", folder := self.scratch / "specs", count)
        options = ("--pack", "scenes", "--task-seed", TASK_SEED)
        yield from self._batch(f"{count} SceneSpecs", 0.6, [folder], *options)

    def island_batch(self) -> Iterator[Line]:
        """Statuses and scores are only shown, since the pack has gained checks."""
        found = sorted(self.corpus.glob("*worlds/*/world.html"))
        worlds = self._warm(self._some([w for w in found if w.parent.name != BEYOND_THE_RELEASE]))
        ours, theirs = zip(*self._by_turns(worlds, "--pack", "island", "--jobs", JOBS), strict=True)
        for file, trial in ours[0].trials.items():
            was, now = _outcome(theirs[0].trials[file]), _outcome(trial)
            yield f"{Path(file).parent.name} was {was}, and is {now}", True
        yield ratio(f"{len(worlds)} islands as one batch", _seconds(ours), _seconds(theirs), 0.6)
        sizes = (side[0].sealed_bytes / len(worlds) / 1e6 for side in (ours, theirs))
        yield ratio("the bytes sealed for an island", next(sizes), next(sizes), 0.5, "MB")

    def lone_island(self) -> Iterator[Line]:
        world = self._warm([self.corpus / "worlds" / LONE_ISLAND / "world.html"])
        ours, theirs = zip(*self._by_turns(world, "--pack", "island"), strict=True)
        yield ratio(f"{LONE_ISLAND} alone", _seconds(ours), _seconds(theirs), 0.5)
        busy = mean(timed.busy for timed in ours)
        yield f"it keeps the cores {busy:.0%} busy, for at least {MIN_BUSY:.0%}", busy >= MIN_BUSY
        sizes = (side[0].sealed_bytes / 1e6 for side in (ours, theirs))
        yield ratio("the bytes sealed for it", next(sizes), next(sizes), 0.5, "MB")

    def playwright(self) -> Iterator[Line]:
        """A baseline with no target. One browser serves all its pages, with no sandbox of ours."""
        pages = self._pages()
        with stock.browser() as browser:
            seconds = [stock.three_screenshots(browser, page) for page in pages]
        figures = f"median {median(seconds):.2f} s, {sum(seconds):.0f} s in all"
        yield f"three Playwright screenshots of each of {len(pages)} pages: {figures}", True

    def _batch(self, what: str, most: float, paths: list[Path], *options: object) -> Iterator[Line]:
        ours, theirs = zip(*self._by_turns(paths, *options, "--jobs", JOBS), strict=True)
        yield from changed_statuses(ours[0], theirs[0])
        yield ratio(what, _seconds(ours), _seconds(theirs), most)

    def _by_turns(self, paths: list[Path], *options: object) -> list[tuple[Timed, Timed]]:
        """Ours and the release's, for each round."""
        return [
            (grade(OURS, paths, *options), grade(self.release, paths, *options))
            for _ in range(self.rounds)
        ]

    def _pages(self) -> list[Path]:
        """Copies, since a batch refuses two files of one name."""
        found = self._some(sorted(self.corpus.glob("pages/*/*.html")))
        copies = [shutil.copy(f, self.scratch / f"{f.parent.name}-{f.name}") for f in found]
        return self._warm(copies)

    def _some(self, items: list[T]) -> list[T]:
        return random.Random(1).sample(items, min(len(items), self.sample or len(items)))

    def _warm(self, files: list[Path]) -> list[Path]:
        """Neither side is to pay for a download."""
        for file in files:
            PageMirror(Mirror(), decode(file.read_bytes())).warm()
        return files


def _outcome(trial: dict[str, Any]) -> str:
    points = trial["score"] and trial["score"]["total"]
    return f"{trial['status']} with {points} points in {trial['attempts'][-1]['wall_s']:.0f} s"


def _seconds(rounds: Sequence[Timed]) -> float:
    return mean(timed.seconds for timed in rounds)


PARTS: dict[str, Callable[[Comparison], Iterator[Line]]] = {
    "median-page": Comparison.median_page,
    "page-batch": Comparison.page_batch,
    "command": Comparison.command,
    "specs": Comparison.specs,
    "island-batch": Comparison.island_batch,
    "lone-island": Comparison.lone_island,
    "playwright": Comparison.playwright,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("release", type=Path, help="the release's `worldseal` command")
    parser.add_argument("corpus", type=Path, help="holds pages/, worlds/ and newer-worlds/")
    parser.add_argument("--part", action="append", choices=PARTS, help="may be given many times")
    parser.add_argument("--sample", type=int, help="only this many pages, specs or islands")
    parser.add_argument("--rounds", type=int, default=1, help="the turns that each side gets")
    given = parser.parse_args()
    if not (given.release.is_file() and any(given.corpus.glob("pages/*/*.html"))):
        parser.error("the release must be a program, and the corpus must hold pages/MODEL/*.html")
    all_met = True
    with tempfile.TemporaryDirectory() as scratch:
        corpus = given.corpus.resolve()
        comparison = Comparison(given.release, corpus, given.sample, given.rounds, Path(scratch))
        for part in given.part or PARTS:
            for line, met in PARTS[part](comparison):
                print(f"{'met' if met else 'MISSED':8}{line}", flush=True)
                all_met &= met
    return int(not all_met)


if __name__ == "__main__":
    sys.exit(main())
