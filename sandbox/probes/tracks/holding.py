"""The keys of `shots.hold`, which go down and up at the same steps in every run."""

from worldseal.sandbox.probes.input.evidence import InputEvent, Play, Span
from worldseal.sandbox.probes.input.keys import key_event, label_of
from worldseal.sandbox.probes.tracks.settings import TrackSettings
from worldseal.sandbox.shots import ScheduledCall


def held_keys(settings: TrackSettings) -> Play:
    """The keys as they are sealed: a span for each, named by its code."""
    spans, events = [], []
    for hold in sorted(settings.hold, key=lambda hold: hold.from_s):
        first, last = settings.steps_of(hold)
        spans.append(Span(name=hold.key, what=f"hold {label_of(hold.key)}", first=first, last=last))
        events.append(InputEvent(step=first, kind="key-down", key=hold.key))
        events.append(InputEvent(step=last, kind="key-up", key=hold.key))
    return Play(
        steps_per_second=settings.steps_per_second,
        steps=settings.step_at(settings.horizon_s),
        events=tuple(sorted(events, key=lambda event: event.step)),
        spans=tuple(spans),
    )


def key_calls(play: Play) -> list[ScheduledCall]:
    """The calls that send a play's keys."""
    calls, held = [], set[str]()
    for event in play.events:
        key = event.key or ""
        named = tuple(key_event(key, down=event.kind == "key-down", held=held).items())
        held ^= {key}
        command = "Input.dispatchKeyEvent"
        calls.append(ScheduledCall(event.step, command, named, after_shot=True, is_input=True))
    return calls
