"""Mistakes in what the grader was asked to do."""


class UsageError(Exception):
    """The request cannot be carried out as given. Nothing was graded."""
