"""Collects what is to be judged in a graded snapshot, and the rubric to judge it by."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from worldseal.checks import Score
from worldseal.grader.audit import packs
from worldseal.grader.audit.sealed import releases
from worldseal.grader.errors import UsageError
from worldseal.grader.judges.blinding import Blinder
from worldseal.grader.judges.families import bare, family_of, known_family
from worldseal.grader.judges.material import Material, SealedFrame
from worldseal.grader.judges.panel import Author, DisplaySettings
from worldseal.grader.judges.records import Contender, Skipped
from worldseal.grader.judges.selection import select_trial
from worldseal.grader.kinds import kind_of
from worldseal.grader.records import TrialFiles, read_grading
from worldseal.grader.results import Row, Trial
from worldseal.grader.text import read_text
from worldseal.packs import BUILT_IN, Pack, load_pack
from worldseal.packs.judging import JudgesRubric, parse_rubric
from worldseal.sandbox.encoding import decode
from worldseal.sandbox.probes.island.evidence import SPECKS
from worldseal.snapshots import Snapshot, SnapshotError

_PLAN_PICTURE = "build.png"


@dataclass(frozen=True)
class RubricFile:
    """A rubric's text, and where it came from."""

    text: str
    origin: str

    def parse(self) -> JudgesRubric:
        """The rubric. Raises PackError."""
        return parse_rubric(self.text, self.origin)


@dataclass(frozen=True)
class JudgingInput:
    """The contenders on one pack, and their rubric. `pack` is its identity in the header."""

    snapshot: Snapshot
    pack: dict[str, str]
    rubric_file: RubricFile
    rubric: JudgesRubric
    materials: tuple[Material, ...]
    skipped: tuple[Skipped, ...]


def judging_inputs(
    snapshot: Snapshot, settings: DisplaySettings, rubric: RubricFile | None, only: str | None
) -> list[JudgingInput]:
    """An input for each pack that has something to judge, or for the pack named by `only`."""
    if (kind := snapshot.header.get("kind")) != "grading":
        parent = str(snapshot.header.get("parent"))[:12]
        raise UsageError(f"this snapshot holds {kind}; give the graded one, {parent}")
    rows = read_grading(snapshot).results
    if unknown := settings.contenders.keys() - {row.submission for row in rows}:
        raise UsageError(f"the panel names the contender {min(unknown)}, which the snapshot lacks")
    if "operator" in snapshot.withheld and (custom := releases(snapshot)[1].keys() - set(BUILT_IN)):
        raise UsageError(f"the pack {min(custom)} is withheld; judge the whole snapshot")
    graded_with = packs.as_graded(snapshot, {})
    try:
        named = {pack["name"]: pack for pack in snapshot.header["packs"]}
        if only is not None and only not in named:
            raise UsageError(f"the snapshot has no pack {only}; it has {', '.join(named)}")
        found = [
            _input_for(snapshot, identity, graded_with[name], rows, settings, rubric)
            for name, identity in named.items()
            if only in (None, name)
        ]
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise SnapshotError(f"{snapshot.path} verifies but does not hold a grading") from error
    if not any(candidate.materials for candidate in found):
        raise UsageError(f"{snapshot.path} holds no submission to judge")
    return [candidate for candidate in found if candidate.materials]


def stated_rubric(settings: DisplaySettings, folder: Path) -> RubricFile | None:
    """The rubric that the panel file names in place of the pack's, if any."""
    if settings.rubric is None:
        return None
    text = read_text(folder / settings.rubric, "rubric")
    return RubricFile(text, f"the panel's {Path(settings.rubric).name}")


def _input_for(
    snapshot: Snapshot,
    identity: dict[str, str],
    pack: Pack,
    rows: Sequence[Row],
    settings: DisplaySettings,
    stated: RubricFile | None,
) -> JudgingInput:
    rubric_file = stated or _rubric_of(pack)
    rubric = rubric_file.parse()
    authors = {row.submission: _author_of(row, settings) for row in rows}
    names = {*settings.hide, *authors, *(bare(model) for model, _ in authors.values())}
    families = {family for _, family in authors.values()}
    blinder = cache(lambda brief: Blinder(names, families, brief))
    materials, skipped = [], []
    for row, trial in _selected([row for row in rows if row.pack in (None, identity["name"])]):
        files = TrialFiles.sealed(snapshot, trial.folder)
        if (name := files.submission_name) is None:
            why = trial.reason or "its trial holds no submission"
            skipped.append(Skipped(submission=row.submission, task=row.task, why=why))
            continue
        path, brief = f"{trial.folder}/{name}", _brief(files, pack, row)
        model, family = authors[row.submission]
        contender = Contender(
            **row.model_dump(include={"submission", "entry", "task"}),
            trial=trial.id,
            status=trial.status,
            model=model,
            family=family,
            source_chars=len(decode(snapshot.read(path)).replace("\r\n", "\n")),
            checks={check.id: check.passed for check in trial.checks if check.required},
            measured=_measured(rubric, trial.score),
        )
        subject = files.subject.as_json()
        renderer = {key: subject.get(key) for key in ("verifier", "environment")}
        frames = tuple(_sealed_frames(files, trial.folder))
        materials.append(
            Material(contender, brief, path, frames, renderer, snapshot, settings, blinder(brief))
        )
    return JudgingInput(snapshot, identity, rubric_file, rubric, tuple(materials), tuple(skipped))


def _selected(rows: Sequence[Row]) -> Iterator[tuple[Row, Trial]]:
    """One trial for each party on each task, from all of its rows."""
    groups: dict[tuple[int, str], list[Row]] = {}
    for row in rows:
        groups.setdefault((row.entry, row.task), []).append(row)
    for group in groups.values():
        trial = select_trial([trial for row in group for trial in row.trials])
        yield next(row for row in group if any(other is trial for other in row.trials)), trial


def _rubric_of(pack: Pack) -> RubricFile:
    """The pack's rubric, else that of the built-in pack with the same name or kind."""
    name = pack.manifest.name
    if pack.manifest.judges:
        return RubricFile(pack.files[pack.manifest.judges], f"the pack {name}")
    built_in = load_pack(name if name in BUILT_IN else kind_of(pack).general_pack)
    return RubricFile(_rubric_of(built_in).text, f"the installed pack {built_in.manifest.name}")


def _author_of(row: Row, settings: DisplaySettings) -> tuple[str, str]:
    """A party's model and family: from the panel file, else its lane, else its name."""
    stated = settings.contenders.get(row.submission, Author())
    lane = row.lane.model_dump() if row.lane else {}
    folders = row.submission.split("/")
    named = next(filter(known_family, folders), folders[0])
    model = stated.model or lane.get("upstream") or lane.get("model") or named
    return model, family_of(model, stated.family or (None if stated.model else lane.get("family")))


def _brief(files: TrialFiles, pack: Pack, row: Row) -> str:
    task = pack.task(row.task)
    if (prompt := files.prompt) is None:
        return pack.pose(task.id, row.task_seed).prompt
    return "\n\n".join(message.content for message in prompt)


def _measured(rubric: JudgesRubric, score: Score | None) -> dict[str, bool | None]:
    wanted = {item.measured_by for item in rubric.items}
    return {mark.id: mark.holds for mark in score.marks if mark.id in wanted} if score else {}


def _sealed_frames(files: TrialFiles, folder: str) -> Iterator[SealedFrame]:
    names, evidence = files.picture_names, files.evidence
    for frame in evidence.frames if evidence else ():
        # A page with no canvas is photographed all the same.
        if frame.scene in names and frame.canvases and SPECKS not in frame.tags:
            yield SealedFrame(frame.name, frame.time_s, frame.tags, f"{folder}/{frame.scene}")
    if _PLAN_PICTURE in names:
        yield SealedFrame("build", None, (), f"{folder}/{_PLAN_PICTURE}")
