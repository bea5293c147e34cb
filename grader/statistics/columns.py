"""The columns of a table in text: each heading, and how an entry's cell is worded."""

from collections.abc import Callable, Sequence

from worldseal.grader.statistics import wording
from worldseal.grader.statistics.model import Entry, Table

Columns = dict[str, Callable[[Entry], str]]


def results(table: Table) -> Columns:
    """Validity, acceptance, and the rank, score and cost where the table has them."""
    columns: Columns = {"rank": wording.rank} if table.ranked else {}
    if any(entry.answers not in (None, entry.trials) for entry in table.entries):
        columns["answers"] = lambda e: wording.count(e.answers if e.complete else None)
    columns |= {
        "trials": lambda e: wording.count(e.trials if e.complete else None),
        "valid": lambda e: wording.percent(e.validity),
        "accepted": lambda e: wording.percent(e.acceptance.rate if e.acceptance else None),
        "95% interval": lambda e: wording.span(e.acceptance.interval if e.acceptance else None),
    }
    if any(entry.score for entry in table.entries):
        columns["score"] = lambda e: wording.points(e.score)
    if any(entry.lane for entry in table.entries):
        columns |= {"cost/accepted": wording.cost, "latency/accepted": wording.latency}
    return columns


def failures() -> Columns:
    """The counts of false successes and violations, and the shares R, S and I."""
    return {
        "false successes": lambda e: wording.count(e.false_successes),
        "intent": lambda e: wording.count(e.intent_violations),
        "integrity": lambda e: wording.count(e.integrity_violations),
        "R": lambda e: wording.decimal(e.R),
        "S": lambda e: wording.decimal(e.S),
        "I": lambda e: wording.decimal(e.I),
        "index": lambda e: wording.decimal(e.index),
    }


def breakdown(entries: Sequence[Entry]) -> Columns:
    """The columns that only some tables have: acceptance by tier, pass@k and reliability."""

    def of_tier(name: str) -> Callable[[Entry], str]:
        return lambda e: wording.percent(
            next((t.acceptance for t in e.tiers if t.tier == name), None)
        )

    def at(k: str) -> Callable[[Entry], str]:
        return lambda e: wording.percent((e.pass_at_k or {}).get(k))

    columns = {tier.tier: of_tier(tier.tier) for entry in entries for tier in entry.tiers}
    tries = {k for entry in entries for k in entry.pass_at_k or ()}
    columns |= {f"pass@{k}": at(k) for k in sorted(tries, key=lambda k: (len(k), k))}
    if any(entry.reliability is not None for entry in entries):
        columns["reliability"] = lambda e: wording.percent(e.reliability)
    return columns
