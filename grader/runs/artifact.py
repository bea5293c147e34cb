"""Joining a reply that came in parts, and the tools with which a model may edit its file."""

from worldseal.grader.fences import FENCE
from worldseal.grader.lanes import Tool, ToolCall

MAX_EDIT_CHARS = 20_000

_SAME_START = 60


def _tool(name: str, description: str, *parameters: str) -> Tool:
    strings = {parameter: {"type": "string"} for parameter in parameters}
    schema = {"type": "object", "properties": strings, "required": list(parameters)}
    return Tool(name, description, schema)


EDIT_TOOLS = (
    _tool("replace", "Put `new` in place of `old`, which must be in the file once.", "old", "new"),
    _tool("append", "Add `text` at the end of the file.", "text"),
)


def join(so_far: str, more: str) -> str:
    """A reply that was cut off, and its continuation, which may open a fence or start afresh."""
    head = _unfenced(so_far).lstrip()[:_SAME_START]
    if len(head) == _SAME_START and _unfenced(more).lstrip().startswith(head):
        return more
    fence = FENCE.match(more.lstrip("\n"))
    if not fence or not (rest := _unfenced(more)).strip():
        return so_far + more
    if fence[2] or FENCE.search(rest):  # else it only closes the fence of the first part
        more = rest if FENCE.search(so_far) else rest.rstrip().removesuffix(fence[1])
    return so_far + more


def _unfenced(text: str) -> str:
    fence = FENCE.match(bare := text.lstrip("\n"))
    return bare[fence.end() :] if fence else text


def edit(text: str, call: ToolCall) -> tuple[str, str]:
    """The file after a call of an edit tool, and what the model is told of it."""
    tool = next((tool for tool in EDIT_TOOLS if tool.name == call.name), None)
    if tool is None:
        return text, "Not done: there is no such tool."
    names = tool.parameters["required"]
    values = [given for name in names if isinstance(given := (call.arguments or {}).get(name), str)]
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
