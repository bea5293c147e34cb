"""Masks authors' names in a source, without changing its line numbers or breaking its code."""

import re
import unicodedata
from collections.abc import Iterable

from worldseal.grader.judges.comments import replace_comments

MASK = "REDACTED"

_MAKERS = (
    "anthropic|claude|openai|open ai|chatgpt|gpt|codex|copilot|gemini|gemma|deepmind|google|grok|"
    "xai|x\\.ai|meta ai|codellama|mistral|mixtral|codestral|devstral|qwen|alibaba|deepseek|"
    "moonshot|kimi|zhipu|smollm|smolvlm"
)
# Ordinary words and variables, which name a model only with a version or a tier after them.
_LINES = "opus|sonnet|haiku|fable|llama|glm"
_TIERS = f"{_LINES}|pro|flash|lite|ultra|mini|nano|turbo|fast|instruct|coder|thinking|preview"
_VERSION = r"[ _-]?[vkr]?[ _-]?\d{1,8}(?:[._-]\d{1,8}){0,4}[a-z]?(?![a-z])"
_SUFFIX = rf"(?:{_VERSION}|[ _-](?:{_TIERS})(?![a-z]))"
_KNOWN = rf"(?:{_MAKERS}){_SUFFIX}{{0,6}}|(?:{_LINES}){_SUFFIX}{{1,6}}|o[134]-(?:mini|pro)"
# A word ends where its letters do, and at a hump of camelCase.
_START = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
_END = r"(?:(?![A-Za-z])|(?<=[a-z0-9])(?=[A-Z]))"
_VISIBLE = re.compile(r">[^<>{};=]*+<")
_MIN_BYTES, _MIN_HINT_BYTES = 3, 2


class Blinder:
    """Masks these `names`, and those of well-known models and their makers.

    `hints`, short names and the first words of names may be ordinary words, so they are masked in
    comments, in visible text and after "by", but not in code.
    A name that is part of the `brief` is left: everybody writes it, so it gives nobody away.
    """

    def __init__(self, names: Iterable[str], hints: Iterable[str] = (), brief: str = "") -> None:
        names = list(names)
        firsts = (word for name in names for word in _words(name)[:1])
        hinted = _spellings([*hints, *names, *firsts, *_LINES.split("|")], brief, _MIN_HINT_BYTES)
        named = f"(?:{_spellings(names, brief, _MIN_BYTES)}){_SUFFIX}{{0,6}}"
        self._names = _pattern(f"{named}|{_KNOWN}|(?<=by )(?:{hinted})")
        self._hints = _pattern(hinted)

    def __call__(self, text: str) -> str:
        text = _VISIBLE.sub(
            lambda match: self._hints.sub(MASK, match[0]), self._names.sub(MASK, text)
        )
        return replace_comments(text, lambda comment: self._hints.sub(MASK, comment))


def _pattern(words: str) -> re.Pattern[str]:
    return re.compile(f"{_START}(?i:{words}){_END}")


def _spellings(names: Iterable[str], brief: str, min_bytes: int) -> str:
    brief_words = f" {' '.join(_words(brief))} "
    spellings = {
        r"[ ._/:-]{0,3}".join(map(re.escape, words))
        for name in names
        for form in ("NFC", "NFD")
        if (words := _words(unicodedata.normalize(form, name)))
        and not all(word.isdigit() for word in words)
        and len("".join(words).encode()) >= min_bytes
        and f" {' '.join(words)} " not in brief_words
    }
    return "|".join(sorted(spellings, key=lambda spelling: (-len(spelling), spelling))) or "(?!)"


def _words(text: str) -> list[str]:
    return re.findall(r"\d+|(?:[^\W\d_]|[\u0300-\u036f])+", text.lower())
