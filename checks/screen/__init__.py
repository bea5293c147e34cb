"""General checks on what named frames show: their text, and the pixels of a region."""

from worldseal.checks.base import Check
from worldseal.checks.screen.regions import RegionChanges, RegionColour, RegionStays
from worldseal.checks.screen.text import Text

CHECKS: dict[str, type[Check]] = {
    "text": Text,
    "region-colour": RegionColour,
    "region-changes": RegionChanges,
    "region-stays": RegionStays,
}
