"""Judges' opinions on the terminal. `--json` has every table in full."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from worldseal.grader.audit.opinions import length_effects
from worldseal.grader.cli.terminal import styled, write, write_table
from worldseal.snapshots import SnapshotError

Json = Mapping[str, Any]

_MAX_CASES = 5
_FINDINGS = ("both", "settled", "source", "frames", "neither", "missing")


def show_opinions(opinions: Json) -> None:
    """Print the opinions that `read_opinions` returns."""
    write("Judges' opinions. They describe, and change no status, score or rank.", style="bold")
    try:
        if opinions["diagnostics"]:
            _means(opinions)
            _judges(opinions)
            _cases(opinions["diagnostics"])
        else:
            rows = [
                (c["submission"], c["task"], _figure(c["mean"])) for c in opinions["contenders"]
            ]
            _table("Mean totals", ["submission", "task", "mean"], rows)
        _witnesses(opinions["witnesses"])
        _people(opinions["people"])
        write()
        for row in opinions["skipped"]:
            write(f"not judged: {row['submission']} on {row['task']}: {row['why']}")
    except (LookupError, TypeError, ValueError) as error:
        raise SnapshotError(
            f"{opinions['path']} verifies but its opinions are malformed"
        ) from error
    for warning in opinions["warnings"]:
        write(styled("warning: ", "yellow"), warning)
    if opinions["withheld"]:
        write(f"withheld: {', '.join(opinions['withheld'])}", style="yellow")
    write(f"on snapshot {opinions['parent']}")
    write(f"snapshot {opinions['snapshot']}")
    write(f"sealed in {opinions['path']}")


def _means(opinions: Json) -> None:
    dimensions = [dimension["id"] for dimension in opinions["dimensions"]]
    rows = [
        (
            row["submission"],
            "missing" if row["mean"] is None else _figure(row["mean"]),
            *(_figure(row["dimensions"][name]) for name in dimensions),
            row["ratings"],
            row["missing"],
        )
        for row in opinions["standings"]
    ]
    total = f"of {opinions['max']}"
    _table("Means", ["submission", total, *dimensions, "ratings", "missing"], rows)


def _judges(opinions: Json) -> None:
    found = opinions["diagnostics"] | {"length": length_effects(opinions)}

    def row_of(judge: Json, table: str, **keys: str) -> Json:
        keys |= {"judge": judge["name"]}
        return next((r for r in found[table] if all(r[k] == v for k, v in keys.items())), {})

    rows = [
        (
            judge["name"],
            _effect(row_of(judge, "leniency")),
            *(_effect(row_of(judge, "self_preference", of=kind)) for kind in ("model", "family")),
            _effect(row_of(judge, "length")),
            *(
                _figure(
                    row_of(judge, "agreement", between=between, dimension="total")["alpha"], ".2f"
                )
                for between in ("repeats", "paraphrases")
            ),
            f"{judge['missing']} of {judge['asked']}",
            "unknown" if judge["cost_usd"] is None else f"${judge['cost_usd']:.4f}",
        )
        for judge in opinions["judges"]
    ]
    headings = ["judge", "leniency", "own model", "own family", "length", "repeats", "wordings"]
    title = "Biases in points (* beyond chance), and agreement with itself (Krippendorff's alpha)"
    _table(title, [*headings, "missing", "cost"], rows)
    if gap := found["top_gap"]:
        write(f"The gap between {gap['first']} and {gap['second']} is {gap['points']:.1f} points.")
    for pair in (row["judges"] for row in found["redundancy"] if row["redundant"]):
        write(f"{pair[0]} and {pair[1]} order the contenders almost alike.")
    for kind in ("judge", "family"):
        if names := [r["without"] for r in found[f"leave_one_{kind}_out"] if r["top_changes"]]:
            write(f"The top of the table changes without the {kind} {' or '.join(names)}.")


def _cases(found: Json) -> None:
    rows = [
        (
            row["submission"],
            row["task"],
            ", ".join(f"{judge} {total:.1f}" for judge, total in row["by_judge"].items()),
        )
        for row in found["disagreements"][:_MAX_CASES]
    ]
    _table("Where the judges disagree most", ["submission", "task", "totals"], rows)
    keys = ("check", "submission", "task", "checks_say", "judges_say")
    clashes = found["against_checks"]
    _table(
        f"Where judges and checks disagree ({min(len(clashes), _MAX_CASES)} of {len(clashes)})",
        [key.replace("_", " ") for key in keys],
        ([row[key] for key in keys] for row in clashes[:_MAX_CASES]),
    )


def _witnesses(reviews: Sequence[Json]) -> None:
    rows = []
    for review in reviews:
        counts = Counter(item["finding"] for item in review["items"])
        void = sum(
            quote["result"] != "code" for item in review["items"] for quote in item["quotes"]
        )
        rows.append((review["submission"], *(counts[finding] for finding in _FINDINGS), void))
    title = "Items that no check can measure, by the witnesses who found them"
    _table(title, ["submission", *_FINDINGS, "void quotes"], rows)


def _people(people: Json | None) -> None:
    if people:
        keys = ("alpha", "icc", "correlation", "mean_difference")
        rows = [
            (r["judge"], r["dimension"], r["contenders"], *(_figure(r[k], ".2f") for k in keys))
            for r in people["agreement"]
        ]
        headings = ["judge", "dimension", "contenders", "alpha", "ICC", "correlation", "higher by"]
        _table(f"Agreement with {', '.join(people['raters'])}", headings, rows)


def _table(title: str, headings: list[str], rows: Iterable[Sequence[object]]) -> None:
    if cells := [[styled(cell) for cell in row] for row in rows]:
        write()
        write(title, style="bold")
        write_table(headings, cells, {"submission", "judge", "totals", "judges say"})


def _figure(value: float | None, form: str = ".1f") -> str:
    return "-" if value is None else format(value, form)


def _effect(row: Json) -> str:
    return _figure(row.get("points"), "+z.1f") + ("*" if row.get("flagged") else "")
