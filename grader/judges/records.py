"""What a judging seals. The board is a function of these records and of nothing else."""

from statistics import fmean
from typing import Any, Literal

from pydantic import Field

from worldseal.grader.judges.families import model_key
from worldseal.packs.judging import JudgesRubric
from worldseal.sandbox.base import Model

MAX_POINTS = 5
QuestionKind = Literal["scores", "source-witness", "blind-pass", "frames-witness", "agent"]
Mode = Literal["frames", "source"]
Reader = Literal["source", "agent"]
Finding = Literal["both", "source", "settled", "frames", "neither", "missing"]


class Rating(Model):
    """One judge's scores of one contender in one pass; None is missing. `judgment` is a file."""

    judge: str
    repeat: int
    wording: int
    mode: Mode
    label: str
    scores: dict[str, float] | None
    comment: str = ""
    judgment: str

    def points(self, dimension: str) -> float | None:
        """The score in one dimension, or in `total`."""
        if self.scores is None:
            return None
        return sum(self.scores.values()) if dimension == "total" else self.scores[dimension]


class Contender(Model):
    """One party on one task: the trial that was judged, what its checks found, and its ratings.

    `measured` says of the ladder's items that the rubric names whether they held.
    """

    submission: str
    entry: int
    task: str
    trial: str
    status: str
    model: str
    family: str
    source_chars: int
    checks: dict[str, bool | None] = Field(default_factory=dict)
    measured: dict[str, bool | None] = Field(default_factory=dict)
    ratings: tuple[Rating, ...] = ()

    def by_judge(self, dimension: str = "total") -> dict[str, float]:
        """The mean of each judge who gave a rating."""
        given: dict[str, list[float]] = {}
        for rating in self.ratings:
            if (points := rating.points(dimension)) is not None:
                given.setdefault(rating.judge, []).append(points)
        return {judge: fmean(points) for judge, points in given.items()}


class JudgeInfo(Model):
    """A judge, as the board describes it."""

    name: str
    model: str
    family: str
    effort: str | None = None

    def wrote(self, contender: Contender) -> bool:
        """Whether the contender is this judge's own model."""
        return model_key(contender.model) in (model_key(self.model), model_key(self.name))


class Quote(Model):
    """What a witness quoted. Only `code` earns anything; `trivial` is a bracket or the like."""

    text: str
    by: Reader
    result: Literal["code", "comment", "absent", "trivial"]
    lines: tuple[int, int] | None


class Sighting(Model):
    """A frame, the biome that the survey took it for, and the one that the blind pass named."""

    frame: str
    surveyed: str
    named: str | None


class WitnessedItem(Model):
    """What the witnesses say of one item. `seen` is None if the frames' witness could not say."""

    id: str
    biome: str
    asks: str
    finding: Finding
    seen: bool | None
    saw: str
    quotes: tuple[Quote, ...]


class WitnessReport(Model):
    """The witnesses on one contender."""

    submission: str
    entry: int
    task: str
    trial: str
    source_judge: str
    frames_judge: str | None
    frames: tuple[Sighting, ...]
    items: tuple[WitnessedItem, ...]


class Skipped(Model):
    """A party's task on which there was nothing to judge."""

    submission: str
    task: str
    why: str


class ShownFrame(Model):
    """A sealed frame, and the hash of the picture sent, which differs if it was made smaller."""

    name: str
    time_s: float | None
    blake3: str
    sent_blake3: str


class Shown(Model):
    """One contender in a prompt. `renderer` is the verifier and environment that drew it."""

    label: str | None
    trial: str
    frames: tuple[ShownFrame, ...]
    source_cut: bool
    renderer: dict[str, Any]


class Turn(Model):
    """One request and its raw reply. `flaw` says why that was not used, or why none came."""

    prompt_hash: str
    reply: str | None = None
    thinking: str = ""
    tool_calls: tuple[str, ...] = ()
    flaw: str | None = None
    model: str | None = None
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    latency_s: float | None = None
    retries: int = 0


class Judgment(Model):
    """The manifest of one question to one judge. `missing` says why there is no `answer`."""

    kind: QuestionKind
    judge: str
    route: dict[str, Any]
    effort: str | None
    evidence_mode: Mode
    note: str | None
    contenders: tuple[Shown, ...]
    prompt_hash: str
    turns: tuple[Turn, ...]
    answer: dict[str, Any] | None
    missing: Literal["malformed", "transport"] | None
    cost_usd: float | None


class PersonRating(Model):
    """One row of a sheet. A dimension that was left blank is not in `scores`."""

    rater: str
    entry: int
    task: str
    scores: dict[str, float]


class JudgedContender(Contender):
    """One party on one task, with the means of its ratings."""

    mean: float | None
    dimensions: dict[str, float | None]
    means_by_judge: dict[str, float | None] = Field(alias="by_judge")


class OpinionsEntry(Model):
    """What the judges said of one party."""

    name: str
    contenders: list[JudgedContender]
    witnesses: list[WitnessReport]


class Opinions(Model):
    """The judges' means and diagnostics, whose tables docs/judges.md explains."""

    sealed_at: str
    dimensions: list[dict[str, str]]
    max: int
    judgments: dict[str, int]
    judges: list[dict[str, Any]]
    standings: list[dict[str, Any]]
    skipped: list[Skipped]
    diagnostics: dict[str, Any]
    people: dict[str, Any] | None
    warnings: list[str]


class Participants(Model):
    """Who judged, what could not be judged, and the ratings of people."""

    judges: list[JudgeInfo]
    skipped: list[Skipped]
    people: list[PersonRating]


class JudgingRecord(Model):
    """All that was asked and answered. `judgments` are by the name of their file."""

    rubric: JudgesRubric
    judges: tuple[JudgeInfo, ...]
    contenders: tuple[Contender, ...]
    skipped: tuple[Skipped, ...] = ()
    witnesses: tuple[WitnessReport, ...] = ()
    judgments: dict[str, Judgment] = Field(default_factory=dict)
    people: tuple[PersonRating, ...] = ()

    @property
    def dimensions(self) -> list[str]:
        """The ids of the rubric's dimensions."""
        return [dimension.id for dimension in self.rubric.dimensions]
