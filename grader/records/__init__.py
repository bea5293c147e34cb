"""The files of a sealed grading: a model of each, one writer and one reader."""

from worldseal.grader.records.board import scope_of
from worldseal.grader.records.model import Settings
from worldseal.grader.records.reader import (
    entry_files,
    read_board,
    read_configuration,
    read_entry,
    read_grading,
    read_header,
    read_pack_files,
    read_rules,
)
from worldseal.grader.records.trial_files import DamagedTrial, TrialFiles
from worldseal.grader.records.writer import GradingWriter, RowKey

__all__ = [
    "DamagedTrial",
    "GradingWriter",
    "RowKey",
    "Settings",
    "TrialFiles",
    "entry_files",
    "read_board",
    "read_configuration",
    "read_entry",
    "read_grading",
    "read_header",
    "read_pack_files",
    "read_rules",
    "scope_of",
]
