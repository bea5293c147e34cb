"""A task as its TOML states it, before a task seed has filled its formulas."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from worldseal.packs.formulas import Formulas
from worldseal.packs.model import Task, explain
from worldseal.packs.numbers import draw_numbers
from worldseal.packs.sources import PackError

_FILLED = ("shots", "checks")


@dataclass(frozen=True)
class StatedTask:
    """A task's keys, and `where` they are, as an error should name the place."""

    keys: dict[str, Any]
    where: str

    def draw(self, seed: str) -> tuple[Task, Formulas]:
        """The task for a task seed, and its numbers. Raises PackError."""
        where = f"{self.where}, task seed {seed}" if "numbers" in self.keys else self.where
        formulas = draw_numbers(self.keys.get("numbers", {}), str(self.keys.get("id")), seed, where)
        keys = dict(self.keys)
        for key in (key for key in _FILLED if key in keys and formulas.numbers):
            keys[key] = formulas.fill(keys[key], f"{where}: {key}")
        try:
            return Task.model_validate(keys), formulas
        except ValidationError as error:
            raise PackError(f"{where}: {explain(error)}") from error


def with_task_file(
    entry: dict[str, Any], parse: Callable[[str], dict[str, Any]], where: str
) -> dict[str, Any]:
    """An entry of `tasks`, with the keys of the `file` that it names. Its own keys win."""
    if "file" not in entry:
        return entry
    if not isinstance(entry["file"], str):
        raise PackError(f"{where}: the file of a task must be a file's name")
    return parse(entry["file"]) | {key: value for key, value in entry.items() if key != "file"}
