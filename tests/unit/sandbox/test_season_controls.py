"""The second frame of one season shows what weather does to the colour, and not the next season."""

import numpy as np
import pytest

from worldseal.sandbox.probes.daylight.seasons import match_seasons
from worldseal.sandbox.probes.samples.sky import Sky

NAMES = ["spring", "summer", "autumn", "winter"]
TINTS = np.array([[0.35, 0.33, 0.32], [0.36, 0.34, 0.3], [0.42, 0.32, 0.26], [0.3, 0.33, 0.37]])


def control_time(change):
    """Days of 80 s and seasons of 60 s. In the last quarter of autumn the tint changes so."""
    times = np.arange(1, 801) / 2
    seasons = (times // 60).astype(int) % 4
    late_autumn = (seasons == 2) & (times % 60 > 45)
    height = np.sin(times / 80 * 2 * np.pi + 1.26).clip(0)
    sky = Sky(
        steps=times * 60,
        level=height + 0.1,
        tint=TINTS[seasons] + late_autumn[:, None] * change,
        height=height,
        seasons=[NAMES[season] for season in seasons],
        sun=0,
        sun_offsets=np.zeros((len(times), 3)),
    )
    *picks, control = match_seasons(sky)
    assert sorted(pick.season for pick in picks) == sorted(NAMES)
    return control.step / 60


@pytest.mark.parametrize(
    ("change", "is_control"),
    [
        (0.4 * (TINTS[3] - TINTS[2]), False),
        (np.array([0, 0.04, -0.04]), True),
        (TINTS[3] - TINTS[2], True),
    ],
    ids=["a blend into winter", "a storm", "a storm like the one that winter is seen under"],
)
def test_the_end_of_a_season_is_a_control_unless_it_blends_into_the_next(change, is_control):
    assert (165 < control_time(change) < 180) == is_control
