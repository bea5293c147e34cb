"""Whether two runs drew the same scene, within what two rasterisers may differ by."""

import contextlib
from dataclasses import dataclass

import cv2
import numpy as np

from worldseal.checks import pixels
from worldseal.checks.pixels import Mask, Picture
from worldseal.grader.audit.differences import leaves
from worldseal.grader.records import DamagedTrial, TrialFiles
from worldseal.sandbox.evidence import Evidence, Limits

# docs/figures.md gives the margins of these.
WINDOW = 3
MIN_LEVELS = 3
CONTRAST_SHARE = 0.08
MAX_SHARE = 0.05
# Two rasterisers speckle a face that shadows itself quite differently. The auditor chooses the
# rasteriser, so no claim in a snapshot can force this wider share.
MAX_SHARE_ACROSS = 0.35
TOLERANCE = (
    f"at most {MAX_SHARE:.0%} of the pixels that are not background ({MAX_SHARE_ACROSS:.0%} under "
    f"another rasteriser) lie more than {CONTRAST_SHARE:.0%} of the frame's contrast outside the "
    f"range of the other frame's {WINDOW} by {WINDOW} pixels there"
)


@dataclass(frozen=True)
class Gap:
    """A picture in two runs. `share` is how much of its subject differs: 1 if one run lacks it."""

    name: str
    share: float
    sealed: bytes | None
    replayed: bytes | None


def gaps(sealed: TrialFiles, replayed: TrialFiles) -> list[Gap]:
    """The pictures that are not the same bytes in two runs of a trial, the worst first."""
    old, new = _by_role(sealed), _by_role(replayed)
    found: dict[tuple[bytes | None, bytes | None], Gap] = {}
    for role, name in {**new, **old}.items():
        pair = (sealed.files.get(old.get(role, "")), replayed.files.get(new.get(role, "")))
        if pair[0] != pair[1] and pair not in found:
            found[pair] = Gap(name, share(*map(_decode, pair)), *pair)
    return sorted(found.values(), key=lambda gap: -gap.share)


def share(first: Picture | None, second: Picture | None) -> float:
    """How much of two pictures' subject differs. A small thing on a wide sky counts in full."""
    if first is None or second is None or first.shape != second.shape:
        return 1.0
    off, subject = _masks(first, second)
    return float(off.sum() / max(1, (off | subject).sum()))


def picture(gap: Gap) -> bytes | None:
    """A PNG of the sealed frame, the replayed one, and in red where they differ."""
    first, second = _decode(gap.sealed), _decode(gap.replayed)
    if first is None or second is None or first.shape != second.shape:
        return None
    marked = np.repeat(first.max(axis=2, keepdims=True) // 3, 3, axis=2)
    marked[_masks(first, second)[0]] = (255, 40, 40)
    panels = []
    for title, panel in (("sealed", first), ("replayed", second), ("difference", marked)):
        framed = cv2.copyMakeBorder(panel, 32, 2, 2, 2, cv2.BORDER_CONSTANT, value=(255, 255, 255))
        cv2.putText(
            framed, title, (6, 23), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (0, 0, 0), 1, cv2.LINE_AA
        )
        panels.append(framed)
    return cv2.imencode(".png", cv2.cvtColor(np.hstack(panels), cv2.COLOR_RGB2BGR))[1].tobytes()


def _masks(first: Picture, second: Picture) -> tuple[Mask, Mask]:
    """Where two pictures differ, and where either shows more than its background."""
    levels = max(MIN_LEVELS, CONTRAST_SHARE * min(_contrast(first), _contrast(second)))
    everywhere = np.ones(first.shape[:2], np.bool_)
    pair = (first, second)
    shown = [pixels.distance(frame, pixels.commonest(frame, everywhere)) > levels for frame in pair]
    return np.maximum(_outside(first, second), _outside(second, first)) > levels, shown[0] | shown[
        1
    ]


def _outside(first: Picture, second: Picture) -> Picture:
    """By how many levels each pixel lies outside the range of the other picture's pixels nearby.

    Rasterisers put edges, points and the speckle of shadows a pixel apart, which this forgives.
    """
    window = np.ones((WINDOW, WINDOW), np.uint8)
    return pixels.distance(
        first, np.clip(first, cv2.erode(second, window), cv2.dilate(second, window))
    )


def _contrast(frame: Picture) -> int:
    return int(max(np.ptp(channel) for channel in cv2.split(frame)))


def _by_role(trial: TrialFiles) -> dict[str, str]:
    """The file of each picture, by its place in the evidence: equal pictures share a file."""
    names, roles = set(trial.picture_names), {}
    with contextlib.suppress(DamagedTrial):
        values = leaves(evidence.model_dump()) if (evidence := trial.evidence) else ()
        roles = {role: name for role, name in values if isinstance(name, str) and name in names}
    return roles | {name: name for name in sorted(names - set(roles.values()))}


def _decode(data: bytes | None) -> Picture | None:
    try:
        return pixels.decode(Evidence(limits=Limits(), pictures={"": data or b""}), "")
    except ValueError:
        return None
