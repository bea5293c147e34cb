"""A check and a generator written against the first release. This file never changes."""

import json

from worldseal.checks import Check, Evidence, Result
from worldseal.checks.motion import Holds, Part, Parts, State
from worldseal.packs.generators import Draw, Drawn, Miss
from worldseal.packs.model import CheckUse


class ReadsEvidence(Check):
    """Passes a quiet console. It reports every field of the evidence, so a lost one shows."""

    max_lines: int = 0

    def run(self, evidence: Evidence) -> Result:
        first = evidence.frame(evidence.tagged(None)[0].name)
        seen = {
            "memory_mb": evidence.limits.memory_mb,
            "breach": evidence.breach,
            "errors": [(error.message, error.line) for error in evidence.errors],
            "failed_modules": evidence.failed_modules,
            "outcomes": sorted({request.outcome for request in evidence.requests}),
            "drew": evidence.drew,
            "lacks_webgpu": evidence.lacks_webgpu,
            "lead_in_steps": evidence.lead_in_steps,
            "lights": sum(sample.light is not None for sample in evidence.samples),
            "sampled_seasons": sorted({sample.season or "" for sample in evidence.samples}),
            "seasons": sorted({frame.season or "" for frame in evidence.frames}),
            "suns": sum(frame.sun_height is not None for frame in evidence.frames),
            "held": sum(frame.camera_held for frame in evidence.frames),
            "first": (first.time_s, first.canvases[0].width, first.follows),
            "picture": evidence.pictures[first.scene][1:4].decode(),
            "survey": evidence.survey is not None,
            "flaws": evidence.flaws and len(evidence.flaws),
            "recording": evidence.recording is not None,
            "plan": evidence.plan,
        }
        return Result(
            passed=len(evidence.console) <= self.max_lines,
            expected=f"at most {self.max_lines} warnings",
            actual=json.dumps(seen),
            frames=(first.scene,),
            measured={"lines": len(evidence.console)},
        )


def rising_box(draw: Draw) -> Drawn:
    """A box of a drawn size and colour rises beside a post."""
    side, colour = draw.between(1, 2, 0.25), draw.shuffled(("#e5484d", "#46b860", "#3e82f0"))[0]
    post_x = draw.pick((-3, 3))

    def spec(side: float) -> str:
        def box(name: str, size: float, x: float) -> dict:
            geometry = {"type": "box", "size": [size] * 3}
            placed = {"position": [x, 0, 0], "cast_shadow": False}
            return {"id": name, "geometry": geometry, "material": "paint", **placed}

        rise = {"type": "move", "targets": ["box"], "span": 1, "to": [0, 2, 0]}
        return json.dumps(
            {
                "scenespec": 1,
                "background": "#10141c",
                "camera": {"position": [0, 3, 9], "target": [0, 0, 0]},
                "lights": [{"id": "fill", "type": "ambient", "intensity": 2}],
                "materials": [{"id": "paint", "color": colour, "emissive_intensity": 0}],
                "objects": [box("box", side, 0), box("post", 0.5, post_x)],
                "timeline": [{"id": name, "duration": 1, "actions": [rise]} for name in "ab"],
            }
        )

    parts = Parts(
        parts=(
            Part(id="box", type="box", size=(side, side, side), color=colour),
            Part(id="post", type="box", size=(0.5, 0.5, 0.5), color=colour),
        )
    )
    stays = Holds(states=(State(ids=("post",), of="position", equals=(post_x, 0, 0)),))
    return Drawn(
        values={"side": str(side), "colour": colour, "post_x": str(post_x)},
        checks=(
            CheckUse.of("parts", parts),
            CheckUse.of("post", stays, "intent"),
            CheckUse(id="quiet", use="reads-evidence", **{"with": {"max_lines": 5}}),
        ),
        solution=spec(side),
        misses=(Miss("too-small", "parts", spec(side / 2)),),
    )
