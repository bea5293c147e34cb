"""Chooses which trial is judged, for models and people alike."""

from collections.abc import Sequence

from worldseal.grader.results import Trial


def select_trial(trials: Sequence[Trial]) -> Trial:
    """The earliest valid trial, else the earliest. A valid page is one that loaded.

    Acceptance and score play no part: choosing the best would flatter whoever tried most often.
    A trial that we lost or never ran is passed over, since it says nothing of the contender.
    """
    made = [trial for trial in trials if trial.counts] or trials
    return next((trial for trial in made if trial.valid), made[0])
