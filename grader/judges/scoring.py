"""Panel scoring: which batches each judge gets, what it is shown, and the ratings that result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from string import ascii_uppercase

from worldseal.grader.judges import prompts
from worldseal.grader.judges.asking import Question
from worldseal.grader.judges.batches import Seating, deal
from worldseal.grader.judges.docket import Docket
from worldseal.grader.judges.exhibits import Exhibit
from worldseal.grader.judges.panel import Judge, Panel
from worldseal.grader.judges.records import Judgment, Rating
from worldseal.grader.judges.replies import read_scores
from worldseal.packs.judging import JudgesRubric


@dataclass(frozen=True)
class Batch:
    """Contenders with one brief, in the order in which one judge sees them in one pass."""

    judge: Judge
    repeat: int
    wording: int
    exhibits: Sequence[Exhibit]

    @property
    def labelled(self) -> dict[str, Exhibit]:
        """The contenders by the letters that stand for them."""
        return dict(zip(ascii_uppercase, self.exhibits, strict=False))

    @property
    def why_source_alone(self) -> str | None:
        """Nobody is shown with frames beside somebody without."""
        if not any(one.stills for one in self.exhibits):
            return "judged on source alone, because no contender has frames"
        if not all(one.stills for one in self.exhibits):
            return "judged on source alone, because a contender lacks its frames"
        return None if self.judge.vision else "judged on source alone, by a judge without vision"

    def question(self, rubric: JudgesRubric) -> Question:
        """What the judge is asked."""
        note, labels = self.why_source_alone, list(self.labelled)
        parts: list[str | bytes] = [prompts.before_contenders(self.exhibits[0].brief, not note)]
        shown = []
        for label, exhibit in self.labelled.items():
            parts += [f"# Contender {label}", prompts.source(exhibit.excerpt, exhibit.is_cut)]
            stills = [] if note else exhibit.overview(rubric.frames)
            pictures = [exhibit.picture(still) for still in stills]
            for still, picture in zip(stills, pictures, strict=True):
                parts += [f"A frame of {label} ({still.caption}):", picture.png]
            shown.append(exhibit.shown(pictures, label, excerpt=True))
        parts.append(prompts.for_scores(rubric, self.wording - 1, labels))
        read = partial(read_scores, labels=labels, dimensions=[d.id for d in rubric.dimensions])
        entries = [one.contender.entry for one in self.exhibits]
        tag = f"repeat {self.repeat}, wording {self.wording}, entries {entries}"
        return Question("scores", tag, parts, shown, read, note)

    def ratings(self, judgment: Judgment, file: str) -> Iterator[tuple[Exhibit, Rating]]:
        """Each contender's rating, which is missing if the judgment is."""
        for label, exhibit in self.labelled.items():
            rating = Rating(
                judge=self.judge.name,
                repeat=self.repeat,
                wording=self.wording,
                mode=judgment.evidence_mode,
                label=label,
                judgment=file,
                **(judgment.answer[label] if judgment.answer else {"scores": None}),
            )
            yield exhibit, rating


def batches(docket: Docket, panel: Panel) -> Iterator[Batch]:
    """Each repeat is dealt anew, and alike for all judges, who then have the same evidence.

    The wordings of one repeat share their batches and order, so they differ in nothing else.
    """
    tables: dict[tuple[str, str], dict[int, str]] = {}
    for number, one in enumerate(docket.exhibits):
        tables.setdefault((one.contender.task, one.brief), {})[number] = one.contender.family
    families = {number: family for table in tables.values() for number, family in table.items()}
    seatings = [Seating(families, f"{panel.seed} {judge.name}") for judge in panel.judges]
    wordings = range(1, min(panel.wordings, docket.rubric.wordings) + 1)
    for repeat, ((task, _), table) in product(range(1, panel.repeats + 1), tables.items()):
        dealt = deal(table, panel.batch_size, f"{panel.seed} {repeat} {task}")
        for members, (judge, seating) in product(dealt, zip(panel.judges, seatings, strict=True)):
            exhibits = [docket.exhibits[number] for number in seating.order(members)]
            yield from (Batch(judge, repeat, wording, exhibits) for wording in wordings)
