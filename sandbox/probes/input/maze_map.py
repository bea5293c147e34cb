"""A maze as rows of text: `#` is a wall, `.` is open, `S` is the start and `G` the goal."""

from typing import Self

from pydantic import Field, model_validator

from worldseal.sandbox.base import Model
from worldseal.sandbox.probes.input.evidence import Point

Square = tuple[int, int]  # its column and row

_MAX_SIDE = 21


class MazeMap(Model):
    """x runs along a row and z down the rows. A square is `cell` units wide."""

    map: tuple[str, ...] = Field(min_length=1, max_length=_MAX_SIDE)
    cell: float = Field(gt=0, le=1000)

    @model_validator(mode="after")
    def _check_map(self) -> Self:
        marks = "".join(self.map)
        if len({len(row) for row in self.map}) > 1 or len(self.map[0]) > _MAX_SIDE:
            raise ValueError(f"map: its rows must be equally long, at most {_MAX_SIDE} squares")
        if set(marks) - set("#.SG") or marks.count("S") != 1 or marks.count("G") != 1:
            raise ValueError("map: it must have one S, one G, and otherwise only # and .")
        if not self.route():
            raise ValueError("map: no way leads from S to G")
        return self

    def marks(self) -> dict[Square, str]:
        """The mark of every square."""
        return {(x, z): mark for z, row in enumerate(self.map) for x, mark in enumerate(row)}

    def square(self, mark: str) -> Square:
        """The first square with this mark."""
        return next(square for square, found in self.marks().items() if found == mark)

    def route(self) -> list[Square]:
        """A shortest way from S to G, with both; empty if there is none."""
        marks, start = self.marks(), self.square("S")
        ways, queue = {start: [start]}, [start]
        for square in queue:
            for onward in neighbours(square):
                if marks.get(onward, "#") != "#" and onward not in ways:
                    ways[onward] = [*ways[square], onward]
                    queue.append(onward)
        return ways.get(self.square("G"), [])

    def middle(self, square: Square, spawn: Point) -> Point:
        """The x and z of a square's middle, where that of S is `spawn`."""
        column, row = self.square("S")
        return spawn[0] + (square[0] - column) * self.cell, spawn[1] + (square[1] - row) * self.cell


def neighbours(square: Square) -> list[Square]:
    """The four squares beside one."""
    x, z = square
    return [(x + 1, z), (x, z + 1), (x - 1, z), (x, z - 1)]
