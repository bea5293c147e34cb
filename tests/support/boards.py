"""Rows and gradings for the tests of statistics and reports. Plans need no browser."""

from functools import cache

from worldseal.grader import Grader
from worldseal.grader.records import RowKey
from worldseal.grader.results import Generation, Lane, Row, Trial
from worldseal.grader.verdict import _UNSUPPORTED, CheckResult, overall

TASKS = ("lamp-post", "mossy-well", "stairs")
HOSTILE = (
    "<img src=x onerror=window.ran=1>",
    '=HYPERLINK("x")',
    " @SUM(1);=1\t+1",
    "-2|[a](b) *c* `d` &amp;\n# e",
)

# Each letter is a trial: its status, fault, violation, and which of the checks passed.
_CHECKS = ("loads", "not-blank", "own-1", "own-2")
_KINDS = {
    "A": ("accepted", None, None, (True, True, True, True)),
    "f": ("rejected", "submission", None, (True, True, True, False)),
    "x": ("rejected", "submission", None, (False, None, None, None)),
    "i": ("rejected", "submission", "intent", (True, True, False, True)),
    "v": ("rejected", "submission", "integrity", (True, True, True, False)),
    "e": ("blocked", "submission", None, (None,) * 4),
    "!": ("blocked", "infrastructure", None, (None,) * 4),
    "u": ("blocked", "infrastructure", None, (None,) * 4),
    "c": ("cancelled", None, None, (None,) * 4),
}


@cache
def trial(letter, cost_usd=None):
    status, fault, violation, passed = _KINDS[letter]
    checks = [
        CheckResult(id=name, required=True, passed=one, expected="", actual="")
        for name, one in zip(_CHECKS, passed, strict=True)
    ]
    return Trial(
        status=status,
        fault=fault,
        violation=violation,
        checks=checks,
        reason=_UNSUPPORTED if letter == "u" else None,
        score={"total": sum(passed[2:]), "max": 2} if letter in "Afi" else None,
        id="0" * 64,
        seed="1",
        folder="",
        attempts=(),
        generation=Generation(cost_usd=cost_usd, latency_s=2),
    )


def rows(entries, cost_usd=None):
    """`entries` gives each name a word for each task, with a letter for each trial."""
    return [
        Row(
            submission=name,
            entry=number,
            source="",
            task=f"t{task}",
            status=overall(trials := [trial(letter, cost_usd) for letter in word]),
            sandbox=None,
            trials=trials,
        )
        for number, (name, words) in enumerate(entries.items())
        for task, word in enumerate(words.split())
    ]


def seal_run(store, entries, tasks=TASKS, seeds=None, lanes=None, cost_usd=None, **settings):
    """Seal a run of plans. Of the letters, A and B are solutions, f a near miss, x not JSON."""
    with Grader("plans", jobs=1, sandbox="none", store=store) as grader, grader.draft() as writer:
        for number, (name, words) in enumerate(entries.items()):
            lane = (lanes or {}).get(name, Lane(model=f"local:{name}", upstream=name))
            writer.set_lane(number, lane)
            for task, word in zip(tasks, words.split(), strict=False):
                for turn, letter in enumerate(word):
                    posed = grader.pack.pose(task, seeds.seeds[turn] if seeds else str(turn + 1))
                    texts = {"A": posed.solution, "B": posed.alternative, "x": "{,"}
                    text = posed.misses[0].text if letter == "f" else texts[letter]
                    made = grader.grade(text, task, task_seed=posed.seed)
                    spent = Generation(
                        cost_usd=cost_usd or 0.01 * (number + 1), latency_s=3.0 + number
                    )
                    row = RowKey(number, name, "", task, posed.seed)
                    writer.add(row, made, spent)
        return writer.finish({"task_ids": tasks, **settings}, seeds=seeds)
