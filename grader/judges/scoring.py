"""Panel scoring: which batches each judge gets, what it is shown, and the ratings that result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from string import ascii_uppercase

from worldseal.grader.judges import prompts
from worldseal.grader.judges.batches import BatchOrder, split_into_batches
from worldseal.grader.judges.client import Question
from worldseal.grader.judges.inputs import JudgingInput
from worldseal.grader.judges.material import Material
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
    materials: Sequence[Material]

    @property
    def labelled(self) -> dict[str, Material]:
        """The contenders by the letters that stand for them."""
        return dict(zip(ascii_uppercase, self.materials, strict=False))

    @property
    def why_source_alone(self) -> str | None:
        """Why this batch is shown without frames, if it is. Either all have frames or none has."""
        if not any(material.frames for material in self.materials):
            return "judged on source alone, because no contender has frames"
        if not all(material.frames for material in self.materials):
            return "judged on source alone, because a contender lacks its frames"
        return None if self.judge.vision else "judged on source alone, by a judge without vision"

    def question(self, rubric: JudgesRubric) -> Question:
        """What the judge is asked."""
        note, labels = self.why_source_alone, list(self.labelled)
        parts: list[str | bytes] = [prompts.before_contenders(self.materials[0].brief, not note)]
        shown = []
        for label, material in self.labelled.items():
            parts += [f"# Contender {label}", prompts.source(material.excerpt, material.is_cut)]
            frames = [] if note else material.overview(rubric.frames)
            pictures = [material.picture(frame) for frame in frames]
            for frame, picture in zip(frames, pictures, strict=True):
                parts += [f"A frame of {label} ({frame.caption}):", picture.png]
            shown.append(material.shown(pictures, label, excerpt=True))
        parts.append(prompts.for_scores(rubric, self.wording - 1, labels))
        read = partial(read_scores, labels=labels, dimensions=[d.id for d in rubric.dimensions])
        entries = [material.contender.entry for material in self.materials]
        tag = f"repeat {self.repeat}, wording {self.wording}, entries {entries}"
        return Question("scores", tag, parts, shown, read, note)

    def ratings(self, judgment: Judgment, file: str) -> Iterator[tuple[Material, Rating]]:
        """Each contender's rating. It has no scores if the judge gave no usable reply."""
        for label, material in self.labelled.items():
            rating = Rating(
                judge=self.judge.name,
                repeat=self.repeat,
                wording=self.wording,
                mode=judgment.evidence_mode,
                label=label,
                judgment=file,
                **(judgment.answer[label] if judgment.answer else {"scores": None}),
            )
            yield material, rating


def batches(judging_input: JudgingInput, panel: Panel) -> Iterator[Batch]:
    """Every batch to score. Each repeat is split anew, and all judges get the same split.

    The wordings of one repeat share their batches and order, so they differ in nothing else.
    """
    groups: dict[tuple[str, str], dict[int, str]] = {}
    for number, material in enumerate(judging_input.materials):
        groups.setdefault((material.contender.task, material.brief), {})[number] = (
            material.contender.family
        )
    families = {number: family for group in groups.values() for number, family in group.items()}
    orders = [BatchOrder(families, f"{panel.seed} {judge.name}") for judge in panel.judges]
    wordings = range(1, min(panel.wordings, judging_input.rubric.wordings) + 1)
    for repeat, ((task, _), group) in product(range(1, panel.repeats + 1), groups.items()):
        split = split_into_batches(group, panel.batch_size, f"{panel.seed} {repeat} {task}")
        for members, (judge, order) in product(split, zip(panel.judges, orders, strict=True)):
            materials = [judging_input.materials[number] for number in order.order(members)]
            yield from (Batch(judge, repeat, wording, materials) for wording in wordings)
