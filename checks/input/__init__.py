"""Checks on what a page did in answer to input."""

from worldseal.checks.base import Check

CHECKS: dict[str, type[Check]] = {}
