"""A task's `[numbers]`: what its task seed draws, and what formulas make of that."""

import keyword
import math
import re
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from worldseal.packs.formulas import MAX_MARKS, Formulas, is_number, names_in, names_used
from worldseal.packs.generators import Draw
from worldseal.packs.sources import PackError

MAX_NUMBERS = 200
MAX_OPTIONS = 1000
MAX_RANGE_STEPS = 1_000_000
MAX_MAZE_CELLS = 30  # along a side
_SMALLEST_STEP = 1e-6

_DRAWS = "{ from, to, step }, { pick = [...] }, { shuffle = [...] } or { maze = [columns, rows] }"


def has_draws(numbers: Mapping[str, Any]) -> bool:
    """Whether a task seed changes any of them."""
    return any(isinstance(stated, dict) for stated in numbers.values())


def draw_numbers(numbers: object, task_id: str, seed: str, where: str) -> Formulas:
    """The numbers for a task seed. Raises PackError, naming the key."""
    if not isinstance(numbers, dict) or len(numbers) > MAX_NUMBERS:
        raise PackError(f"{where}: numbers must be a table of at most {MAX_NUMBERS} keys")
    if str(numbers).count("{{") > MAX_MARKS:
        raise PackError(f"{where}: numbers has more than the limit of {MAX_MARKS} double braces")
    try:
        order = list(TopologicalSorter(_dependencies(numbers)).static_order())
    except CycleError as error:
        first, *others = reversed(error.args[1])
        raise PackError(f"{where}: numbers.{first} needs {', which needs '.join(others)}") from None
    formulas = Formulas()
    for name in order:
        stated, key = numbers[name], f"{where}: numbers.{name}"
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise PackError(f"{key}: a name has only letters, digits and _, and no digit first")
        if keyword.iskeyword(name) or name == "libraries":
            raise PackError(f"{key}: that word has another meaning in a formula; rename it")
        if isinstance(stated, dict):
            # Each name draws by itself, so adding or dropping one changes no other.
            value = _draw(formulas.fill(stated, key), Draw(f"{task_id}/{name}", seed), key)
        elif _is_formula(stated):
            value = formulas.value(stated, key)
        else:
            value = formulas.fill(stated, key)
        formulas.define(name, value, key)
    return formulas


def needed_for(names: Iterable[str], numbers: Mapping[str, Any]) -> dict[str, Any]:
    """The numbers of these names, and those that they are worked out from.

    One other may stay as a 0, so that a seeded task stays seeded and its marks are still filled.
    """
    sources, needed = _dependencies(numbers), set[str]()
    left = numbers.keys() & names
    while left:
        needed |= left
        left = {source for name in left for source in sources[name]} - needed
    kept = {name: stated for name, stated in numbers.items() if name in needed}
    if has_draws(numbers) and not has_draws(kept):
        return kept | {min(numbers.keys() - needed): {"pick": [0]}}
    return kept or dict.fromkeys(sorted(numbers)[:1], 0)


def _dependencies(numbers: Mapping[str, Any]) -> dict[str, list[str]]:
    """For each number, those that it is worked out from."""
    return {
        name: sorted((names_in if _is_formula(stated) else names_used)(stated) & numbers.keys())
        for name, stated in numbers.items()
    }


def _is_formula(stated: object) -> bool:
    return isinstance(stated, str) and "{{" not in stated


def _draw(stated: dict[str, Any], draw: Draw, key: str) -> Any:
    if {"from", "to"} <= stated.keys() <= {"from", "to", "step"}:
        return _between(stated["from"], stated["to"], stated.get("step", 1), draw, key)
    if len(stated) != 1 or not stated.keys() <= {"pick", "shuffle", "maze"}:
        raise PackError(f"{key}: a draw is {_DRAWS}, and this has {', '.join(stated) or 'no key'}")
    [(how, given)] = stated.items()
    if how == "maze":
        sides = given if isinstance(given, list) else []
        if len(sides) != 2 or not all(type(n) is int and 2 <= n <= MAX_MAZE_CELLS for n in sides):
            raise PackError(f"{key}.maze must be two whole numbers from 2 to {MAX_MAZE_CELLS}")
        return _maze(sides[0], sides[1], draw)
    if not isinstance(given, list) or not 1 <= len(given) <= MAX_OPTIONS:
        raise PackError(f"{key}.{how} must be a list of 1 to {MAX_OPTIONS} values")
    return draw.pick(given) if how == "pick" else draw.shuffled(given)


def _between(low: Any, high: Any, step: Any, draw: Draw, key: str) -> float:
    for name, value in (("from", low), ("to", high), ("step", step)):
        if not is_number(value) or not math.isfinite(value):
            raise PackError(f'{key}.{name} must be a number, or a formula such as "{{{{2 * x}}}}"')
    if low > high:
        raise PackError(f"{key}: from ({low}) is above to ({high})")
    if step < _SMALLEST_STEP or (high - low) / step > MAX_RANGE_STEPS:
        raise PackError(
            f"{key}.step must be at least {_SMALLEST_STEP:f}, and give at most "
            f"{MAX_RANGE_STEPS} steps"
        )
    steps = math.floor(round((high - low) / step, 6))
    if not steps and low < high:
        raise PackError(f"{key}.step is {step}, which is more than from {low} to {high}")
    return draw.between(low, low + steps * step, step)


def _maze(columns: int, rows: int, draw: Draw) -> list[str]:
    """A maze with one way between any two cells, from S at the top left to G, the farthest cell."""
    grid = [["#"] * (2 * columns + 1) for _ in range(2 * rows + 1)]
    grid[1][1] = "S"
    path, goal, longest = [(1, 1)], (1, 1), 1
    while path:
        x, y = path[-1]
        closed = [
            (to_x, to_y)
            for to_x, to_y in ((x + 2, y), (x, y + 2), (x - 2, y), (x, y - 2))
            if 0 < to_x < 2 * columns and 0 < to_y < 2 * rows and grid[to_y][to_x] == "#"
        ]
        if not closed:
            path.pop()
            continue
        to_x, to_y = draw.pick(closed)
        grid[(y + to_y) // 2][(x + to_x) // 2] = grid[to_y][to_x] = "."
        path.append((to_x, to_y))
        if len(path) > longest:
            goal, longest = path[-1], len(path)
    grid[goal[1]][goal[0]] = "G"
    return ["".join(row) for row in grid]
