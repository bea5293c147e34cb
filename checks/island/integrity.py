"""Whether a page showed the survey one scene and drew another."""

from worldseal.checks.base import Result
from worldseal.checks.island.island import Island, Outline, Unmeasured
from worldseal.sandbox.probes.samples.evidence import SampleEvidence

_MIN_EDGE = 0.5
_MIN_OVERLAP = 0.8
# A page's own shaders may move or cut away what the survey read, so far less will do.
_MIN_OVERLAP_SHADED = 0.25
_OWN_SHADER_SHARE = 0.1
_MIN_DRAWN = 0.002
_EXPECTED = "in some view, the frame has the outline of the surveyed scene"


def agrees(outline: Outline) -> bool:
    """Whether a frame shows the surveyed form."""
    return outline.edge >= _MIN_EDGE or outline.overlap >= _MIN_OVERLAP


def same_scene(island: Island) -> Result | None:
    """Fails only if every view shows something, and something else. None where we cannot tell."""
    try:
        outlines, figures = island.outlines, island.survey.figures
    except Unmeasured:
        return None
    lit = any(sample.light for sample in island.evidence.of(SampleEvidence).samples)
    if figures["partial"] or not lit or all(o.drawn < _MIN_DRAWN for o in outlines.values()):
        return None
    shaded = figures["own-shader"] >= _OWN_SHADER_SHARE
    edge, overlap = (
        max(getattr(o, name) for o in outlines.values()) for name in ("edge", "overlap")
    )
    return Result(
        passed=any(map(agrees, outlines.values())) or (shaded and overlap >= _MIN_OVERLAP_SHADED),
        expected=_EXPECTED,
        actual=(
            f"at best, {edge:.0%} of the outline is an edge, and the silhouettes overlap by "
            f"{overlap:.0%}"
        ),
        frames=tuple(dict.fromkeys(map(island.file, outlines))),
        measured={"edge": round(edge, 3), "overlap": round(overlap, 3)},
    )
