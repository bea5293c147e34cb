"""The checks on a body under held keys, by the names that a pack uses."""

from worldseal.checks.motion import driving, jumping
from worldseal.checks.motion.base import MotionCheck

CHECKS: dict[str, type[MotionCheck]] = {
    "pedal": driving.Pedal,
    "steers": driving.Steers,
    "stands-still": driving.StandsStill,
    "camera-follows": driving.CameraFollows,
    "runs": jumping.Runs,
    "jump-height": jumping.JumpHeight,
    "jump-gravity": jumping.JumpGravity,
    "no-air-jump": jumping.NoAirJump,
    "lands": jumping.Lands,
    "platforms-drawn": jumping.PlatformsDrawn,
}
