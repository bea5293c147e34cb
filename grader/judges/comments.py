"""Finds the comments in a page's markup, styles, scripts and shaders, in linear time.

Pygments and tree-sitter do not fit: they miss the comments of shaders in template strings, and take
quadratic time on comments that are never closed, which a submission could use to stall judging.
"""

import re
from collections.abc import Callable, Iterator

Span = tuple[int, int]

_MARKUP = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)(?=[\s>])[^>]*+>?", re.I | re.S)
_ENDS = {tag: re.compile(rf"</{tag}(?=[\s/>])|\Z", re.I) for tag in ("script", "style")}
_BLOCK = r"/\*.*?(?:\*/|\Z)"
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_STYLE = re.compile(rf"(?P<comment>{_BLOCK})|{_STRING}", re.S)
_SCRIPT = re.compile(rf"(?P<comment>{_BLOCK}|(?://|<!--)[^\n]*)|{_STRING}|[\w$]+|\+\+|--|\S", re.S)
_REGEX = re.compile(r"/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\]?)*+/?")
_TEMPLATE_TEXT = re.compile(r"(?:[^`\\$]|\\.|\$(?!\{))*+", re.S)
# Templates hold shaders and markup. The slashes of a URL start no comment.
_IN_TEMPLATE = re.compile(rf"{_BLOCK}|<!--.*?(?:-->|\Z)|(?<!:)//[^\n]*", re.S)
_BEFORE_A_VALUE = re.compile(r"[-+*/%=<>!&|^~?:;,(\[{}]|return|typeof|case|else|in|of|void|yield")
_CONDITIONS = ("if", "while", "for")


def replace_comments(page: str, replace: Callable[[str], str]) -> str:
    """The page with each comment passed through `replace`."""
    parts, at = [], 0
    for start, end in _in_page(page):
        parts += [page[at:start], replace(page[start:end])]
        at = end
    return "".join([*parts, page[at:]])


def _in_page(page: str) -> Iterator[Span]:
    at = 0
    while found := _MARKUP.search(page, at):
        at = found.end()
        if not found[1]:
            yield found.span()
            continue
        tag = "style" if found[1][1] in "tT" else "script"
        end = next(_ENDS[tag].finditer(page, at)).start()
        if tag == "script":
            yield from _in_script(page, at, end)
        else:
            tokens = _STYLE.finditer(page, at, end)
            yield from (token.span() for token in tokens if token["comment"])
        at = end


def _in_script(page: str, at: int, end: int) -> Iterator[Span]:
    previous = ";"
    braces: list[bool] = []  # for each open one, whether it belongs to a template
    brackets: list[bool] = []  # for each open one, whether it holds a condition
    while found := _SCRIPT.search(page, at, end):
        token, at = found[0], found.end()
        if found["comment"]:
            yield found.span()
            continue
        if token == "/" and _BEFORE_A_VALUE.fullmatch(previous):
            at, token = _end_of(_REGEX, page, found.start(), end), "a value"
        elif token == "(":
            brackets.append(previous in _CONDITIONS)
        elif token == ")" and brackets and brackets.pop():
            token = ";"
        elif token == "{":
            braces.append(False)
        elif token == "`" or (token == "}" and braces and braces.pop()):
            stop = _end_of(_TEMPLATE_TEXT, page, at, end)
            yield from (match.span() for match in _IN_TEMPLATE.finditer(page, at, stop))
            if page.startswith("${", stop):
                braces.append(True)
                at, token = stop + 2, "{"
            else:
                at, token = stop + 1, "a value"
        previous = token


def _end_of(pattern: re.Pattern[str], page: str, at: int, end: int) -> int:
    found = pattern.match(page, at, end)
    return found.end() if found else at
