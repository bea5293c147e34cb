"""What it costs that we do not know beforehand which steps a page needs drawn.

    python benchmarks/reruns.py ../shared/corpus [pages] [shadows]

`pages` compares all the runs of each real page with those whose frames were kept. `shadows`
compares an island that asks for its shadows by hand with a twin that leaves them to three.js. It
needs the machine to itself for about ten minutes, and exits 1 if a target is missed.
"""

import sys
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

from worldseal.packs import load_pack
from worldseal.sandbox import capture
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.isolation.bubblewrap import Bubblewrap
from worldseal.sandbox.run import Runner

MAX_OVER_INFORMED, MAX_OVER_TWIN = 3, 1.5
BY_HAND, AUTOMATIC = b"shadowMap.autoUpdate=false", b"shadowMap.autoUpdate=true"


def timed_capture(page, pack_name):
    pack = load_pack(pack_name)
    shots, limits = pack.manifest.tasks[0].shots, pack.manifest.limits
    started = time.monotonic()
    evidence = capture.capture(BrowserSetup(Bubblewrap()), page, "1", shots, limits)
    return time.monotonic() - started, evidence


def over_informed(page):
    """All the runs' time over that of the runs that gave evidence; None if a limit ended them."""
    made, run = [], Runner.run

    def timed(*arguments, **options):
        started = time.monotonic()
        done = run(*arguments, **options)
        made.append((done, time.monotonic() - started))
        return done

    with (
        patch.object(Runner, "run", timed),
        patch.object(capture, "_evidence", wraps=capture._evidence) as concluded,
    ):
        if timed_capture(page, "basic")[1].breach:
            return None
    kept = concluded.call_args.args[1:4]
    needed = sum(seconds for done, seconds in made if any(done is one for one in kept))
    return sum(seconds for _, seconds in made) / needed


def pages(corpus):
    ratios = {file: over_informed(file.read_bytes()) for file in corpus.glob("pages/*/*.html")}
    ratios = {file: ratio for file, ratio in ratios.items() if ratio}
    worst = max(ratios, key=ratios.get)
    print(
        f"{len(ratios)} pages over an informed run: median {median(ratios.values()):.2f}, "
        f"at most {ratios[worst]:.2f} ({worst.relative_to(corpus)})"
    )
    return ratios[worst] <= MAX_OVER_INFORMED


def shadows(corpus):
    page = (corpus / "newer-worlds/gpt-6-astra/world.html").read_bytes()
    if BY_HAND not in page:
        sys.exit("gpt-6-astra no longer asks for its shadows by hand")
    own, twin = (timed_capture(p, "island")[0] for p in (page, page.replace(BY_HAND, AUTOMATIC)))
    print(f"gpt-6-astra over its twin: {own:.0f} s over {twin:.0f} = {own / twin:.2f}")
    return own <= MAX_OVER_TWIN * twin


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pages, shadows)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    met = [parts[name](Path(sys.argv[1])) for name in sys.argv[2:] or parts]
    sys.exit(not all(met))
