"""The checks that a pack can name: ours, and those of other installed packages."""

from importlib.metadata import entry_points

from worldseal.checks.base import Check
from worldseal.checks.input import CHECKS as INPUT_CHECKS
from worldseal.checks.loads import Loads
from worldseal.checks.motion import CHECKS as MOTION_CHECKS
from worldseal.checks.motion.games import CHECKS as GAME_CHECKS
from worldseal.checks.pixels.chromaticity import Chromaticity
from worldseal.checks.pixels.frame_difference import FrameDifference
from worldseal.checks.pixels.luminance_ratio import Luminance
from worldseal.checks.pixels.not_blank import NotBlank
from worldseal.checks.pixels.repeatable import Repeatable
from worldseal.checks.screen import CHECKS as SCREEN_CHECKS
from worldseal.checks.valid import Valid

ENTRY_POINTS = "worldseal.checks"

_GENERAL: dict[str, type[Check]] = {
    "loads": Loads,
    "not-blank": NotBlank,
    "repeatable": Repeatable,
    "frame-difference": FrameDifference,
    "luminance": Luminance,
    "chromaticity": Chromaticity,
    "valid": Valid,
}
# As keywords, so that a name which two families use is an error.
_BUILT_IN = dict(**_GENERAL, **MOTION_CHECKS, **GAME_CHECKS, **SCREEN_CHECKS, **INPUT_CHECKS)


def name_of(check: Check) -> str | None:
    """The name under which a check is built in, if it is."""
    return next((name for name, kind in _BUILT_IN.items() if type(check) is kind), None)


def find_check(name: str) -> type[Check]:
    """The check of this name. Raises LookupError, naming those there are."""
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    plugins = entry_points(group=ENTRY_POINTS)
    if name not in plugins.names:
        known = ", ".join([*_BUILT_IN, *sorted(plugins.names)])
        raise LookupError(f"there is no check named {name!r}; the checks are {known}")
    try:
        check = plugins[name].load()
    except (ImportError, AttributeError) as error:
        raise LookupError(f"the check {name!r} does not import: {error}") from error
    if not (isinstance(check, type) and issubclass(check, Check)):
        raise LookupError(f"the entry point {name!r} is not a subclass of Check")
    return check
