import pytest


@pytest.fixture(autouse=True)
def shared_canaries(few_canaries):
    """The system tests draw a canary for each grading, as a user's command does."""
