"""Reviews rubric items that no check can measure, such as whether an island has deer.

One judge quotes the source, another looks at the frames, and an agent settles their disputes.
"""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

from worldseal.grader.judges import prompts, replies
from worldseal.grader.judges.client import JudgeClient, Question
from worldseal.grader.judges.listing import Listing
from worldseal.grader.judges.material import Material, SealedFrame
from worldseal.grader.judges.panel import Judge, Panel
from worldseal.grader.judges.records import (
    Finding,
    Judgment,
    Quote,
    Reader,
    Sighting,
    WitnessedItem,
    WitnessReport,
)
from worldseal.packs.judging import EyeItem, JudgesRubric

_BURST = "burst-"


class WitnessReview:
    """The review of one contender. `judgments` collects its manifests in a fixed order."""

    def __init__(
        self, material: Material, rubric: JudgesRubric, panel: Panel, client: JudgeClient
    ) -> None:
        self.judgments: list[Judgment] = []
        self._material, self._rubric, self._client = material, rubric, client
        self._reader, self._viewer = panel.witness_pair()
        self._steps = panel.witnesses.agent_steps if panel.witnesses else 0
        self._tag = f"entry {material.contender.entry}, task {material.contender.task}"

    def run(self) -> WitnessReport:
        """Ask both witnesses, neither of whom learns what the other said, and then the agent."""
        items = self._rubric.items
        reading = self._client.submit(self._reader, self._source_question)
        sightings, seen = self._review_frames(self._viewer) if self._viewer else ([], {})
        read = self._answer(reading)
        quotes = {item.id: self._quotes(read, item, "source") for item in items}
        disputed = {
            item: partial(self._agent_question, item, seen[item.id]["saw"])
            for item in items
            if self._steps and seen.get(item.id, {}).get("seen") and not _quoted_by(quotes[item.id])
        }
        for item, answer in self._ask(self._reader, disputed).items():
            quotes[item.id] += self._quotes(answer, item, "agent")
        return WitnessReport(
            **self._material.contender.model_dump(include={"submission", "entry", "task", "trial"}),
            source_judge=self._reader.name,
            frames_judge=self._viewer.name if self._viewer else None,
            frames=tuple(sightings),
            items=tuple(
                _item(item, bool(read), quotes[item.id], seen.get(item.id)) for item in items
            ),
        )

    def _review_frames(self, viewer: Judge) -> tuple[list[Sighting], dict[str, Any]]:
        """A frame counts for the biome that the blind pass names, whatever the survey found."""
        bursts = {f"{_BURST}{biome}" for biome in self._rubric.biomes}
        frames = [frame for frame in self._material.frames if frame.name in bursts]
        answers = self._ask(
            viewer, {frame: partial(self._biome_question, frame) for frame in frames}
        )
        named = {frame: answer.get("biome") for frame, answer in answers.items()}
        questions = {}
        for biome in self._rubric.biomes:
            of_biome = [frame for frame in frames if named[frame] == biome]
            items = [item for item in self._rubric.items if item.biome == biome]
            if of_biome and items:
                questions[biome] = partial(self._frames_question, biome, of_biome, items)
        seen = {k: v for answer in self._ask(viewer, questions).values() for k, v in answer.items()}
        return [
            Sighting(frame=frame.name, surveyed=frame.name.removeprefix(_BURST), named=biome)
            for frame, biome in named.items()
        ], seen

    def _ask(
        self, judge: Judge, questions: Mapping[Any, Callable[[], Question]]
    ) -> dict[Any, dict[str, Any]]:
        asked = {key: self._client.submit(judge, question) for key, question in questions.items()}
        return {key: self._answer(future) for key, future in asked.items()}

    def _answer(self, asked: Future[Judgment]) -> dict[str, Any]:
        self.judgments.append(judgment := asked.result())
        return judgment.answer or {}

    def _quotes(self, answer: Mapping[str, Any], item: EyeItem, by: Reader) -> list[Quote]:
        return [self._material.listing.check(quote, by) for quote in answer.get(item.id, ())]

    def _source_question(self) -> Question:
        material, items = self._material, self._rubric.items
        text = prompts.source(Listing(material.excerpt).numbered(), material.is_cut)
        parts = ["This page draws a voxel island.", text, prompts.for_quotes(items)]
        read = partial(replies.read_quotes, items=[item.id for item in items])
        return Question("source-witness", self._tag, parts, [material.shown(excerpt=True)], read)

    def _biome_question(self, frame: SealedFrame) -> Question:
        picture, biomes = self._material.picture(frame), self._rubric.biomes
        parts = (picture.png, prompts.for_biome(biomes))
        read = partial(replies.read_biome, biomes=[*biomes, prompts.UNCLEAR])
        tag = f"{self._tag}, {frame.name}"
        return Question("blind-pass", tag, parts, [self._material.shown([picture])], read)

    def _frames_question(
        self, biome: str, frames: Sequence[SealedFrame], items: Sequence[EyeItem]
    ) -> Question:
        pictures = [self._material.picture(frame) for frame in frames]
        parts: list[str | bytes] = [*(p.png for p in pictures), prompts.for_sightings(biome, items)]
        read = partial(replies.read_sightings, items=[item.id for item in items])
        return Question("frames-witness", self._tag, parts, [self._material.shown(pictures)], read)

    def _agent_question(self, item: EyeItem, saw: str) -> Question:
        listing, steps = self._material.listing, self._steps
        parts = [prompts.for_settling(item, saw, len(listing.lines), steps)]
        read = partial(replies.read_quotes, items=[item.id])
        shown = [self._material.shown()]
        return Question("agent", self._tag, parts, shown, read, listing=listing, steps=steps)


def _quoted_by(quotes: Sequence[Quote]) -> Reader | None:
    return next((quote.by for quote in quotes if quote.result == "code"), None)


def _item(
    item: EyeItem, was_read: bool, quotes: Sequence[Quote], sighting: Mapping[str, Any] | None
) -> WitnessedItem:
    seen, quoted_by = sighting["seen"] if sighting else None, _quoted_by(quotes)
    finding: Finding
    if quoted_by:
        finding = "settled" if quoted_by == "agent" else "both" if seen else "source"
    else:
        finding = "frames" if seen else "neither" if was_read else "missing"
    return WitnessedItem(
        **item.model_dump(include={"id", "biome", "asks"}),
        finding=finding,
        seen=seen,
        saw=sighting["saw"] if sighting else "",
        quotes=tuple(quotes),
    )
