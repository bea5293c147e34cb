"""A read-only source with line numbers, which witnesses search and quotes are checked against."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate, islice

from worldseal.grader.judges.comments import replace_comments
from worldseal.grader.judges.records import Quote, Reader

MAX_HITS = 20
MAX_LINES = 80
MAX_ANSWER_CHARS = 8000
_MAX_QUOTE_CHARS = 2000
_MIN_CODE_CHARS = 4
_MAX_PLACES = 1000
_AROUND_HIT = 200
_LINE_NUMBER = re.compile(r"^[ \t]*\d+\| ?", re.M)
_NOT_SPACE = re.compile(r"\S")


class Listing:
    """A source held in memory. The judge's tools can reach nothing else."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.lines = text.split("\n")

    def numbered(self, first: int = 1, last: int | None = None) -> str:
        """These lines, each prefixed with its number."""
        chosen = enumerate(self.lines[first - 1 : last], first)
        return "\n".join(f"{number}| {line}" for number, line in chosen)

    def read(self, first: int, last: int) -> str:
        """The tool that reads lines."""
        if not 1 <= first <= min(last, len(self.lines)):
            return f"There are no such lines; the file has lines 1 to {len(self.lines)}."
        return self.numbered(first, min(last, first + MAX_LINES - 1))[:MAX_ANSWER_CHARS]

    def search(self, words: str) -> str:
        """The tool that finds plain text in any letter case. Of a long line it shows a part."""
        pattern, hits = re.compile(re.escape(words), re.I), list[str]()
        for number, line in enumerate(self.lines, 1):
            at = 0
            while len(hits) < MAX_HITS and at < len(line) and (found := pattern.search(line, at)):
                at = found.end() + _AROUND_HIT
                hits.append(f"{number}| {line[max(0, found.start() - _AROUND_HIT) : at]}")
        return "\n".join(hits)[:MAX_ANSWER_CHARS] or "Nothing was found."

    def check(self, quote: str, by: Reader) -> Quote:
        """Whether a quote is in the file and holds code. White space and line numbers are ignored.

        A quote that occurs several times holds code if any occurrence does.
        """
        verdict = Quote(text=quote[:_MAX_QUOTE_CHARS], by=by, result="absent", lines=None)
        packed, code, line_ends = self._packed
        for form in dict.fromkeys((_LINE_NUMBER.sub("", quote), quote)):
            if not (needle := "".join(form.split())):
                continue
            for found in islice(re.finditer(re.escape(needle), packed), _MAX_PLACES):
                start, end = found.span()
                lines = (bisect_right(line_ends, start) + 1, bisect_right(line_ends, end - 1) + 1)
                if sum(map(str.isalnum, code[start:end])) >= _MIN_CODE_CHARS:
                    return verdict.model_copy(update={"result": "code", "lines": lines})
                if verdict.lines is None:
                    result = "comment" if code[start:end] != needle else "trivial"
                    verdict = verdict.model_copy(update={"result": result, "lines": lines})
        return verdict

    @cached_property
    def _packed(self) -> tuple[str, str, list[int]]:
        """The text without white space, the same with comments blanked, and where its lines end."""
        code = replace_comments(self._text, lambda comment: _NOT_SPACE.sub("\0", comment))
        lines = ["".join(line.split()) for line in self.lines]
        return "".join(lines), "".join(code.split()), list(accumulate(map(len, lines)))
