"""Formulas: arithmetic on a task's numbers, and the `{{formula}}` marks that they fill.

A formula is written like a Python expression. It is parsed and then walked here, never run.
"""

import ast
import json
import math
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from worldseal.packs.sources import MAX_FILE_BYTES, PackError

MAX_FORMULA_CHARACTERS = 500
MAX_FORMULA_DEPTH = 40
MAX_VALUE_SIZE = 20_000  # members and characters
MAX_STEPS = 1_000_000  # for all the formulas of a task
MAX_MARKS = 2000  # in one text
MAX_NUMBER = 1e15
# Maths libraries differ in the last of a float's 16 digits, and a task must be the same everywhere.
_FUNCTION_DIGITS = 12
_SHOWN_DIGITS = 10

MARK = re.compile(r"\{\{([^{}\n]+)\}\}")


def as_text(value: Any) -> str:
    """A value as it is written into a prompt or a page: text as it is, all else as JSON."""
    return value if isinstance(value, str) else json.dumps(_shown(value), ensure_ascii=False)


def _join(members: list[Any], between: str = ", ") -> str:
    if not isinstance(between, str) or len(members) * len(between) > MAX_VALUE_SIZE:
        raise ValueError("it takes a list, and a short text to put between the members")
    return between.join(map(as_text, members))


def _range(*bounds: int) -> list[int]:
    return list(range(*bounds)[: MAX_VALUE_SIZE + 1])


def _round(number: float, digits: int = 0) -> float:
    return round(float(number), digits)


_MATHS = "sqrt exp log sin cos tan asin acos atan atan2 hypot radians degrees floor ceil"
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _MATHS.split()},
    **{function.__name__: function for function in (abs, min, max, len, sorted)},
    "round": _round,
    "sum": math.fsum,
    "range": _range,
    "join": _join,
    "lines": lambda members: _join(members, "\n"),
    "text": as_text,
}
_CONSTANTS = {"pi": math.pi, "true": True, "false": False}
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: lambda base, power: _rounded(math.pow(base, power), _FUNCTION_DIGITS),
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class _BadFormula(Exception):
    pass


class Formulas:
    """Works out formulas on `numbers`. Each method raises a PackError that starts with `key`."""

    def __init__(self) -> None:
        self.numbers: dict[str, Any] = {}
        self._steps = 0
        self._known: dict[str, Any] = {}

    def define(self, name: str, value: Any, key: str) -> None:
        """Give a value a name that formulas may use."""
        try:
            # A table's keys are sorted, since a pack's rules may be written out in another order.
            self.numbers[name] = json.loads(json.dumps(self._bounded(value), sort_keys=True))
        except _BadFormula as error:
            raise PackError(f"{key}: {error}") from None
        self._known.clear()

    def value(self, formula: str, key: str) -> Any:
        """What a formula comes to."""
        try:
            if formula not in self._known:
                self._known[formula] = self._work_out(_parse(formula), {})
            return self._bounded(self._known[formula])
        except _BadFormula as error:
            raise PackError(f"{key}: in the formula {formula.strip()!r:.80}, {error}") from None

    def fill(self, stated: Any, key: str) -> Any:
        """A TOML value with its marks filled. A string that is one mark becomes that value."""
        if isinstance(stated, dict):
            return {name: self.fill(member, f"{key}.{name}") for name, member in stated.items()}
        if isinstance(stated, list):
            return [self.fill(member, f"{key}.{at}") for at, member in enumerate(stated)]
        if not isinstance(stated, str):
            return stated
        mark = MARK.fullmatch(stated)
        return _shown(self.value(mark[1], key)) if mark else self.fill_text(stated, key)

    def fill_text(self, text: str, key: str, *, is_code: bool = False) -> str:
        """A text with its marks filled. Code has double braces of its own, and keeps them."""
        size = len(text)
        if text.count("{{") > MAX_MARKS:
            raise PackError(f"{key} has more than the limit of {MAX_MARKS} double braces")

        def filled(mark: re.Match[str]) -> str:
            nonlocal size
            if is_code and not self._is_ours(mark[1]):
                return mark[0]
            written = as_text(self.value(mark[1], key))
            if (size := size + len(written)) > MAX_FILE_BYTES:
                raise PackError(f"{key} grows larger than the limit of {MAX_FILE_BYTES >> 20} MB")
            return written

        return MARK.sub(filled, text)

    def _is_ours(self, formula: str) -> bool:
        """Whether it reads as a formula, with one of the numbers or with no unknown name."""
        try:
            names = _names(_parse(formula))
        except _BadFormula:
            return False
        return bool(names & self.numbers.keys()) or names <= _CONSTANTS.keys()

    def _work_out(self, node: ast.expr, local: Mapping[str, Any]) -> Any:
        try:
            return self._bounded(self._step(node, local))
        except (ArithmeticError, ValueError, TypeError, LookupError) as error:
            raise _BadFormula(f"{ast.unparse(node):.80} has no value: {error}") from None

    def _step(self, node: ast.expr, local: Mapping[str, Any]) -> Any:
        def of(part: ast.expr | None) -> Any:
            return part and self._work_out(part, local)

        match node:
            case ast.Constant(value=int() | float() as number):
                return number
            case ast.Constant(value=str() as text):
                return text.encode().decode()  # an escape can write half of a character
            case ast.Name(id=name):
                return self._look_up(name, local)
            case ast.List(elts=members):
                return [of(member) for member in members]
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() | ast.Not() as sign):
                value = of(node.operand)
                if isinstance(sign, ast.Not):
                    return not value
                return -value if isinstance(sign, ast.USub) else +value
            case ast.BinOp(op=sign) if type(sign) in _ARITHMETIC:
                sides = of(node.left), of(node.right)
                if not isinstance(sign, ast.Add) and not all(map(is_number, sides)):
                    raise TypeError("it takes two numbers")
                return _ARITHMETIC[type(sign)](*sides)
            case ast.Compare(ops=[sign], comparators=[right]) if type(sign) in _COMPARISONS:
                return _COMPARISONS[type(sign)](of(node.left), of(right))
            case ast.BoolOp(op=word, values=[*parts, last]):
                for value in map(of, parts):
                    if bool(value) == isinstance(word, ast.Or):
                        return value
                return of(last)
            case ast.IfExp():
                return of(node.body if of(node.test) else node.orelse)
            case ast.Attribute(attr=name):
                if not isinstance(table := of(node.value), dict) or name not in table:
                    raise LookupError(f"there is no key {name}")
                return table[name]
            case ast.Subscript(slice=ast.Slice() as part):
                return of(node.value)[of(part.lower) : of(part.upper) : of(part.step)]
            case ast.Subscript():
                return of(node.value)[of(node.slice)]
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                if name not in _FUNCTIONS:
                    raise _BadFormula(f"{name} is not one of the functions {', '.join(_FUNCTIONS)}")
                return _rounded(_FUNCTIONS[name](*map(of, node.args)), _FUNCTION_DIGITS)
            case ast.ListComp(
                generators=[ast.comprehension(target=ast.Name(id=name), ifs=[]) as loop]
            ):
                return [self._work_out(node.elt, {**local, name: each}) for each in of(loop.iter)]
        hint = "; write a power as **" if "^" in ast.unparse(node) else ""
        raise _BadFormula(f"{ast.unparse(node):.80} is more than a formula can do{hint}")

    def _look_up(self, name: str, local: Mapping[str, Any]) -> Any:
        for names in (local, self.numbers, _CONSTANTS):
            if name in names:
                return names[name]
        raise _BadFormula(f"{name} is not one of the task's numbers")

    def _bounded(self, value: Any) -> Any:
        """The value, if it is within the limits. Each of its members costs a step."""
        left, size = [value], 0
        while left and size <= MAX_VALUE_SIZE:
            member = left.pop()
            size += 1 + (len(member) if isinstance(member, str) else 0)
            if isinstance(member, dict | list):
                left += [*member, *member.values()] if isinstance(member, dict) else member
            elif not isinstance(member, str | int | float):
                raise _BadFormula("a date or a time is no number; put it in quotes")
            elif not isinstance(member, str) and not abs(member) <= MAX_NUMBER:
                raise _BadFormula(f"a number is beyond the limit of {MAX_NUMBER:g}")
        if size > MAX_VALUE_SIZE:
            raise _BadFormula(f"a value has over {MAX_VALUE_SIZE} members and characters")
        self._steps += size
        if self._steps > MAX_STEPS:
            raise _BadFormula(f"the task's formulas take more than the limit of {MAX_STEPS} steps")
        return int(value) if isinstance(value, float) and value.is_integer() else value


def is_number(value: object) -> bool:
    """Whether it is a number, which true and false are not."""
    return isinstance(value, int | float) and not isinstance(value, bool)


def names_used(stated: Any) -> set[str]:
    """The names of numbers in the marks of a text or a TOML value. Bad formulas use none."""
    if isinstance(stated, dict | list):
        members = stated.values() if isinstance(stated, dict) else stated
        return set().union(*map(names_used, members))
    return set().union(*map(names_in, MARK.findall(stated) if isinstance(stated, str) else ()))


def names_in(formula: str) -> set[str]:
    """The names of numbers in one formula. A bad one uses none."""
    try:
        return _names(_parse(formula))
    except _BadFormula:
        return set()


def _names(node: ast.AST) -> set[str]:
    """The names that a formula looks up: not its functions, nor the variables of its loops."""
    names, left = set(), [(node, frozenset[str]())]
    while left:
        match left.pop():
            case ast.Name(id=name), bound:
                names |= {name} - bound
            case ast.Call(func=ast.Name(id=name), args=parts), bound if name in _FUNCTIONS:
                left += [(part, bound) for part in parts]
            case ast.ListComp(elt, [ast.comprehension(ast.Name(id=name), members)]), bound:
                left += [(elt, bound | {name}), (members, bound)]
            case other, bound:
                left += [(part, bound) for part in ast.iter_child_nodes(other)]
    return names


@lru_cache(maxsize=1024)
def _parse(formula: str) -> ast.expr:
    if len(formula) > MAX_FORMULA_CHARACTERS:
        raise _BadFormula(f"there are more than the limit of {MAX_FORMULA_CHARACTERS} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = ast.parse(" ".join(formula.strip().splitlines()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError) as error:
        raise _BadFormula(f"something is mistyped: {getattr(error, 'msg', error)}") from None
    level: list[ast.AST] = [parsed]
    for _ in range(MAX_FORMULA_DEPTH):
        level = [part for node in level for part in ast.iter_child_nodes(node)]
    if level:
        raise _BadFormula(f"more than the limit of {MAX_FORMULA_DEPTH} levels are nested")
    return parsed


def _rounded(value: Any, digits: int) -> Any:
    return float(f"{value:.{digits}g}") if isinstance(value, float) else value


def _shown(value: Any) -> Any:
    """A value without the noise in its last digits, and with whole numbers as integers."""
    if isinstance(value, dict):
        return {name: _shown(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_shown(member) for member in value]
    value = _rounded(value, _SHOWN_DIGITS)
    return int(value) if isinstance(value, float) and value.is_integer() else value
