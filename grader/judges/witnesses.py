"""Items that only an eye can name: one witness reads, one looks, and an agent settles."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

from worldseal.grader.judges import prompts, replies
from worldseal.grader.judges.asking import Clerk, Question
from worldseal.grader.judges.exhibits import Exhibit, Still
from worldseal.grader.judges.listing import Listing
from worldseal.grader.judges.panel import Judge, Panel
from worldseal.grader.judges.records import (
    Finding,
    Item,
    Judgment,
    Quote,
    Reader,
    Sighting,
    Testimony,
)
from worldseal.packs.judging import EyeItem, JudgesRubric

_BURST = "burst-"


class Hearing:
    """The witnesses on one contender. `judgments` gathers the manifests, in a fixed order."""

    def __init__(self, exhibit: Exhibit, rubric: JudgesRubric, panel: Panel, clerk: Clerk) -> None:
        self.judgments: list[Judgment] = []
        self._exhibit, self._rubric, self._clerk = exhibit, rubric, clerk
        self._reader, self._eye = panel.witness_pair()
        self._steps = panel.witnesses.agent_steps if panel.witnesses else 0
        self._tag = f"entry {exhibit.contender.entry}, task {exhibit.contender.task}"

    def hold(self) -> Testimony:
        """Neither witness learns what the other said."""
        items = self._rubric.items
        reading = self._clerk.put(self._reader, self._reading)
        sightings, seen = self._look(self._eye) if self._eye else ([], {})
        read = self._answer(reading)
        quotes = {item.id: self._quotes(read, item, "source") for item in items}
        disputed = {
            item: partial(self._settling, item, seen[item.id]["saw"])
            for item in items
            if self._steps and seen.get(item.id, {}).get("seen") and not _earns(quotes[item.id])
        }
        for item, answer in self._ask(self._reader, disputed).items():
            quotes[item.id] += self._quotes(answer, item, "agent")
        return Testimony(
            **self._exhibit.contender.model_dump(include={"submission", "entry", "task", "trial"}),
            source_judge=self._reader.name,
            frames_judge=self._eye.name if self._eye else None,
            frames=tuple(sightings),
            items=tuple(_item(one, bool(read), quotes[one.id], seen.get(one.id)) for one in items),
        )

    def _look(self, eye: Judge) -> tuple[list[Sighting], dict[str, Any]]:
        """A frame is evidence for the biome that the blind pass names, whatever the survey says."""
        bursts = {f"{_BURST}{biome}" for biome in self._rubric.biomes}
        stills = [still for still in self._exhibit.stills if still.name in bursts]
        answers = self._ask(eye, {still: partial(self._naming, still) for still in stills})
        named = {still: answer.get("biome") for still, answer in answers.items()}
        questions = {}
        for biome in self._rubric.biomes:
            own = [still for still in stills if named[still] == biome]
            items = [item for item in self._rubric.items if item.biome == biome]
            if own and items:
                questions[biome] = partial(self._looking, biome, own, items)
        seen = {k: v for answer in self._ask(eye, questions).values() for k, v in answer.items()}
        return [
            Sighting(frame=still.name, surveyed=still.name.removeprefix(_BURST), named=biome)
            for still, biome in named.items()
        ], seen

    def _ask(
        self, judge: Judge, questions: Mapping[Any, Callable[[], Question]]
    ) -> dict[Any, dict[str, Any]]:
        asked = {key: self._clerk.put(judge, question) for key, question in questions.items()}
        return {key: self._answer(future) for key, future in asked.items()}

    def _answer(self, asked: Future[Judgment]) -> dict[str, Any]:
        self.judgments.append(judgment := asked.result())
        return judgment.answer or {}

    def _quotes(self, answer: Mapping[str, Any], item: EyeItem, by: Reader) -> list[Quote]:
        return [self._exhibit.listing.check(quote, by) for quote in answer.get(item.id, ())]

    def _reading(self) -> Question:
        exhibit, items = self._exhibit, self._rubric.items
        text = prompts.source(Listing(exhibit.excerpt).numbered(), exhibit.is_cut)
        parts = ["This page draws a voxel island.", text, prompts.for_quotes(items)]
        read = partial(replies.read_quotes, items=[item.id for item in items])
        return Question("source-witness", self._tag, parts, [exhibit.shown(excerpt=True)], read)

    def _naming(self, still: Still) -> Question:
        picture, biomes = self._exhibit.picture(still), self._rubric.biomes
        parts = (picture.png, prompts.for_biome(biomes))
        read = partial(replies.read_biome, biomes=[*biomes, prompts.UNCLEAR])
        tag = f"{self._tag}, {still.name}"
        return Question("blind-pass", tag, parts, [self._exhibit.shown([picture])], read)

    def _looking(self, biome: str, stills: Sequence[Still], items: Sequence[EyeItem]) -> Question:
        pictures = [self._exhibit.picture(still) for still in stills]
        parts: list[str | bytes] = [*(p.png for p in pictures), prompts.for_sightings(biome, items)]
        read = partial(replies.read_sightings, items=[item.id for item in items])
        return Question("frames-witness", self._tag, parts, [self._exhibit.shown(pictures)], read)

    def _settling(self, item: EyeItem, saw: str) -> Question:
        listing, steps = self._exhibit.listing, self._steps
        parts = [prompts.for_settling(item, saw, len(listing.lines), steps)]
        read = partial(replies.read_quotes, items=[item.id])
        shown = [self._exhibit.shown()]
        return Question("agent", self._tag, parts, shown, read, listing=listing, steps=steps)


def _earns(quotes: Sequence[Quote]) -> Reader | None:
    return next((quote.by for quote in quotes if quote.result == "code"), None)


def _item(
    item: EyeItem, was_read: bool, quotes: Sequence[Quote], sighting: Mapping[str, Any] | None
) -> Item:
    seen, quoted_by = sighting["seen"] if sighting else None, _earns(quotes)
    finding: Finding
    if quoted_by:
        finding = "settled" if quoted_by == "agent" else "both" if seen else "source"
    else:
        finding = "frames" if seen else "neither" if was_read else "missing"
    return Item(
        **item.model_dump(include={"id", "biome", "asks"}),
        finding=finding,
        seen=seen,
        saw=sighting["saw"] if sighting else "",
        quotes=tuple(quotes),
    )
