"""Markdown code fences in a model's reply."""

import re

# The groups are the run of backticks or tildes, and the language.
FENCE = re.compile(r"^[ \t]*+(`{3,}+|~{3,}+)[ \t]*+([\w+-]*+)[^\n`<{]*+$\n?", re.M)


def fenced_blocks(text: str) -> list[str]:
    """What each code fence holds. One that is never closed holds the rest of the text."""
    blocks, opening = [], None
    for fence in FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2]:
            blocks.append(text[opening.end() : fence.start()])
            opening = None
    if opening:
        blocks.append(text[opening.end() :].rstrip().removesuffix(opening[1]))
    return blocks
