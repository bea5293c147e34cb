"""A snapshot's ladder scores in the folder layout that WorldBench's tools read."""

import json
import re
from pathlib import Path
from typing import Any

from worldseal.checks import Score
from worldseal.checks.score import ScorePart
from worldseal.grader.errors import UsageError
from worldseal.grader.results import Grading, Row, Trial

_RESULT = "validation.json"
_MAX_NAME_BYTES = 200
# For each rung: WorldBench's key in `checks`, and its points. WorldBench's site reads only the
# first key that begins with a test's folder, so one record holds all of a rung.
_TESTS = {
    "WC001": ("WC001_voxel_world::check_voxel_judge", 40),
    "WC002": ("WC002_biome_placement::check_biome_placement", 20),
    "WC003": ("WC003_biome_micro_contents::check_biome_micro_contents", 100),
    "WC004": ("WC004_biome_rendering::check_biome_rendering", 100),
    "WC005": ("WC005_day_night_seasons::check_day_night_seasons", 20),
}


def export(grading: Grading, out: Path) -> list[Path]:
    """Write `<out>/<name>/validation.json` for each submission, with its trial's files beside it.

    Of several trials the first that ran is exported, and the rest are listed. What an earlier
    export left in a folder is replaced; nothing else is overwritten. Returns the files' paths.
    """
    rungs = [
        t.score for row in grading.results for t in row.trials if t.score and t.score.has_rungs
    ]
    if not rungs and not any(pack.get("name") == "island" for pack in grading.header["packs"]):
        raise UsageError("this snapshot has no ladder scores; grade with --pack island")
    if out.resolve().is_relative_to(grading.path.resolve()):
        raise UsageError(f"{out} is inside the snapshot, which must not change")
    folders = _folders(grading, out)
    exports = [
        (row, _chosen(row), folder) for row, folder in zip(grading.results, folders, strict=True)
    ]
    stale = [
        _earlier_files(folder, grading.files.names(trial.folder)) for _, trial, folder in exports
    ]
    most = rungs[0].max if rungs else 280
    for (row, trial, folder), old in zip(exports, stale, strict=True):
        folder.mkdir(parents=True, exist_ok=True)
        files = grading.files.read_folder(trial.folder)
        result = _result(grading, row, trial, most) | {"files": sorted(files)}
        files[_RESULT] = json.dumps(result, indent=2, ensure_ascii=False).encode() + b"\n"
        for name in old:
            (folder / name).unlink(missing_ok=True)
        for name, data in files.items():
            (folder / name).write_bytes(data)
    return [folder / _RESULT for folder in folders]


def _chosen(row: Row) -> Trial:
    return next((trial for trial in row.trials if trial.counts), row.trials[0])


def _result(grading: Grading, row: Row, trial: Trial, most: float) -> dict[str, Any]:
    """A trial that we failed to run, a voided one and a partial one have null for a total."""
    score = trial.score or Score(None, most)
    total = 0 if trial.status == "blocked" and trial.fault == "submission" else score.total
    nothing = {rung: ScorePart(total=0, max=points) for rung, (_, points) in _TESTS.items()}
    rungs = score.parts or (nothing if total == 0 else {})
    records = {
        key: _record(rungs[rung], trial.reason if not score.parts else None)
        for rung, (key, _) in _TESTS.items()
        if rung in rungs
    }
    return {
        "model": row.submission,
        "tests": [key.partition("::")[0] for key in records],
        "structural": {"passed": bool(trial.is_valid), "reason": trial.reason or "", "details": {}},
        "passed": row.status == "accepted",
        "total_score": total,
        "total_max_score": score.max,
        "pct": None if total is None else total / score.max,
        "percent": None if total is None else round(100 * total / score.max, 1),
        "checks": records
        | {
            name: {
                "title": part.title,
                "score": part.total,
                "max_score": part.max,
                "passed": part.total == part.max,
                "items": [mark.model_dump(mode="json") for mark in part.items],
            }
            for name, part in score.parts.items()
        },
        "status": row.status,
        "partial": bool(score.partial),
        "violation": trial.violation,
        "reason": trial.reason,
        "required_checks": [check.model_dump(mode="json") for check in trial.checks],
        "snapshot": grading.snapshot,
        "trial": trial.id,
        "sandbox": row.sandbox,
        "trials": [
            {"id": t.id, "seed": t.seed, "status": t.status, "total": t.score and t.score.total}
            for t in row.trials
        ],
    }


def _record(rung: ScorePart, why_unmeasured: str | None) -> dict[str, Any]:
    points = {"score": rung.total, "max_score": rung.max}
    scorecard: dict[str, list[dict[str, Any]]] = {"earned": [], "lost": []}
    for mark in rung.items:
        row = {"id": mark.id, "label": mark.asks, "points": mark.points, "earned": mark.earned}
        if mark.lost:
            scorecard["lost"].append(row | {"why": f"expected {mark.expected}; {mark.actual}"})
        elif mark.earned:
            scorecard["earned"].append(row)
    return {
        "passed": rung.total == rung.max,
        "reason": why_unmeasured or f"Worldseal measured {rung.total:g} of {rung.max:g} points",
        "details": {**points, "scorecard": points | scorecard},
        **points,
    }


def _folders(grading: Grading, out: Path) -> list[Path]:
    """One folder for each row. A name comes from the snapshot, and so must not lead out."""
    taken: set[str] = set()
    folders = []
    for row in grading.results:
        safe = re.sub(r"[\x00-\x1f/\\]", "_", row.submission).encode()[:_MAX_NAME_BYTES]
        base = safe.decode(errors="ignore")
        name = base = base if base.strip(". ") else "_"
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{base}-{number}"
        taken.add(name.casefold())
        folders.append(out / name)
    return folders


def _earlier_files(folder: Path, wanted: list[str]) -> list[str]:
    """The files of an earlier export there. Raises UsageError if others are in the way."""
    try:
        listed = [*json.loads((folder / _RESULT).read_bytes())["files"], _RESULT]
    except (OSError, ValueError, LookupError, TypeError):
        listed = []
    ours = [name for name in listed if isinstance(name, str) and name == Path(name).name != ".."]
    for name in (*wanted, _RESULT):
        if name not in ours and ((folder / name).exists() or (folder / name).is_symlink()):
            raise UsageError(f"{folder / name} is not from an export of ours; name another folder")
    return ours
