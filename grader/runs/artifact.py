"""From what a model said to the file that is graded, and the tools with which it may edit that."""

import re

from worldseal.grader.lanes import Tool, ToolCall

MAX_EDIT_CHARS = 20_000

_FENCE = re.compile(r"^[ \t]*+(`{3,}+|~{3,}+)[ \t]*+([\w+-]*+)[^\n`<{]*+$\n?", re.M)
_DOCTYPE = re.compile(r"<!doctype\s+html|<html[\s>]", re.I)
_MARKUP = re.compile(r"<(?:!doctype|html|body|script|canvas|svg)[\s>]", re.I)
_FIRST_TAGS = "html|head|meta|title|link|style|body|main|div|script|canvas|svg"
_BARE = re.compile(rf"[\s\ufeff]*+<(?:[!?]|(?:{_FIRST_TAGS})\b)", re.I)
_CODE = re.compile(r"</(?:script|style|canvas|div)>", re.I)
_SAME_START = 60


def _tool(name: str, description: str, *parameters: str) -> Tool:
    strings = {one: {"type": "string"} for one in parameters}
    schema = {"type": "object", "properties": strings, "required": list(parameters)}
    return Tool(name, description, schema)


EDIT_TOOLS = (
    _tool("replace", "Put `new` in place of `old`, which must be in the file once.", "old", "new"),
    _tool("append", "Add `text` at the end of the file.", "text"),
)


def extract(reply: str, kind: str) -> str:
    """The page in a reply, out of its prose and code fence. JSON formats have their own rules."""
    if kind != "page":
        return reply
    if not _BARE.match(reply):
        if pages := [block for block in _blocks(reply) if _MARKUP.search(block)]:
            return max(pages, key=lambda block: (bool(_DOCTYPE.search(block)), len(block)))
        start = _DOCTYPE.search(reply) or _MARKUP.search(reply)
        reply = reply[start.start() :] if start else reply
    ends = [end.end() for end in re.finditer(r"</html>", reply, re.I)]
    after = reply[ends[-1] :] if ends else ""
    return reply[: ends[-1]] if after.strip() and not _CODE.search(after) else reply


def _blocks(text: str) -> list[str]:
    """What each code fence holds. One that is never closed holds the rest."""
    blocks, opening = [], None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2]:
            blocks.append(text[opening.end() : fence.start()])
            opening = None
    if opening:
        blocks.append(text[opening.end() :].rstrip().removesuffix(opening[1]))
    return blocks


def join(so_far: str, more: str) -> str:
    """A reply that was cut off, and its continuation, which may open a fence or start afresh."""
    head = _unfenced(so_far).lstrip()[:_SAME_START]
    if len(head) == _SAME_START and _unfenced(more).lstrip().startswith(head):
        return more
    fence = _FENCE.match(more.lstrip("\n"))
    if not fence or not (rest := _unfenced(more)).strip():
        return so_far + more
    if fence[2] or _FENCE.search(rest):  # else it only closes the fence of the first part
        more = rest if _FENCE.search(so_far) else rest.rstrip().removesuffix(fence[1])
    return so_far + more


def _unfenced(text: str) -> str:
    fence = _FENCE.match(bare := text.lstrip("\n"))
    return bare[fence.end() :] if fence else text


def edit(text: str, call: ToolCall) -> tuple[str, str]:
    """The file after a call of an edit tool, and what the model is told of it."""
    tool = next((tool for tool in EDIT_TOOLS if tool.name == call.name), None)
    if tool is None:
        return text, "Not done: there is no such tool."
    names = tool.parameters["required"]
    values = [one for name in names if isinstance(one := (call.arguments or {}).get(name), str)]
    if len(values) < len(names) or sum(map(len, values)) > MAX_EDIT_CHARS:
        return (
            text,
            f"Not done: give {' and '.join(names)}, in {MAX_EDIT_CHARS} characters at most.",
        )
    if call.name == "append":
        return text + values[0], "Done."
    old, new = values
    if (count := text.count(old) if old else 0) != 1:
        return text, f"Not done: `old` is in the file {count} times, and must be there once."
    return text.replace(old, new), "Done."
