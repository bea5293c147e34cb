"""The panel's means. Judges have equal weight in a contender's, and tasks in an entry's."""

from collections.abc import Collection, Iterable, Sequence
from statistics import fmean

from worldseal.grader.judges.records import Contender


def mean_of(values: Iterable[float | None]) -> float | None:
    """The mean of those that are not missing."""
    given = [value for value in values if value is not None]
    return fmean(given) if given else None


def panel_mean(
    contender: Contender, dimension: str = "total", without: Collection[str] = ()
) -> float | None:
    """The mean over the judges who rated the contender, except those in `without`."""
    given = contender.by_judge(dimension)
    return mean_of(points for judge, points in given.items() if judge not in without)


def by_entry(contenders: Sequence[Contender]) -> dict[str, list[Contender]]:
    """Each party's contenders."""
    entries: dict[str, list[Contender]] = {}
    for contender in contenders:
        entries.setdefault(contender.submission, []).append(contender)
    return entries


def entry_means(
    contenders: Sequence[Contender], without: Collection[str] = ()
) -> dict[str, float | None]:
    """Each party's mean total, highest first. Parties without one come last."""
    means = {
        name: mean_of(panel_mean(contender, without=without) for contender in group)
        for name, group in by_entry(contenders).items()
    }
    rounded = {name: None if mean is None else round(mean, 9) for name, mean in means.items()}
    return dict(sorted(rounded.items(), key=lambda pair: (pair[1] is None, -(pair[1] or 0))))
