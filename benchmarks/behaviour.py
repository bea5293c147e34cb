"""What playing a page, or tracking its bodies, costs beside `basic` on the same page.

    python benchmarks/behaviour.py [FIRST_PERSON_GAME ...]

It grades both solutions of `first-person` and of each simulation, and any further games, one
trial at a time. It needs the machine to itself for about ten minutes, and exits 1 if a target is
missed.
"""

import sys
import time
from pathlib import Path

from worldseal.packs import TaskInstance, load_pack
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.capture import capture
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation.bubblewrap import Bubblewrap

MAX_FIRST_PERSON, MAX_SIMULATION = 2.0, 1.5
# A virtual machine's pace drifts, so the two gradings take turns.
ROUNDS = 2
TASK_SEED = "1"


def trial_s(page: bytes, instance: TaskInstance) -> float:
    """The wall time of the cold runs and the checks. Sealing costs the same under any pack."""
    started = time.monotonic()
    alone = BrowserSetup(Bubblewrap(), spare_core=True)  # as the engine runs a lone trial
    evidence = capture(alone, page, "1", instance.task.shots, Limits())
    for use in instance.task.checks:
        use.check.run(evidence)
    return time.monotonic() - started


def meets(name: str, page: bytes, instance: TaskInstance, most: float) -> bool:
    basic = load_pack("basic").pose("page")
    rounds = [(trial_s(page, instance), trial_s(page, basic)) for _ in range(ROUNDS)]
    # The faster round, because the first also fetches the page's libraries.
    own, least = (min(seconds) for seconds in zip(*rounds, strict=True))
    verdict = "" if own <= most * least else f"  MISSED: at most {most:g}"
    print(f"{name:44}{own:8.1f}{least:8.1f}{own / least:7.2f}{verdict}", flush=True)
    return not verdict


def solutions(instance: TaskInstance) -> dict[str, bytes]:
    texts = {"solution": instance.solution, "alternative": instance.alternative}
    return {f"{instance.task.id}: {name}": text.encode() for name, text in texts.items() if text}


def main(games: list[Path]) -> int:
    print(f"{'page':44}{'task s':>8}{'basic s':>8}{'ratio':>7}")
    played = load_pack("play").pose("first-person")
    pages = solutions(played) | {game.name: game.read_bytes() for game in games}
    met = [meets(name, page, played, MAX_FIRST_PERSON) for name, page in pages.items()]
    simulations = load_pack("simulations")
    for task in simulations.manifest.tasks:
        posed = simulations.pose(task.id, TASK_SEED)
        met += [meets(name, page, posed, MAX_SIMULATION) for name, page in solutions(posed).items()]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main([Path(argument) for argument in sys.argv[1:]]))
