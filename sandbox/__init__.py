"""Run a submission in an isolated browser and return evidence."""
