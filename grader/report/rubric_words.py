"""A rubric's sealed `expected` and `actual`, with its selections of cells put into words."""

import re

from worldseal.checks.score import Mark

_SELECTION = re.compile(r"\[([a-z0-9!|:<>~. -]+)\]")
_TERM = re.compile(r"(!?)([a-z|-]+)(?::([a-z0-9|-]+)|([<>~])(-?[\d.]+))?")
_ALTERNATIVES = "; or "

_THINGS = {
    "island": "the island",
    "land": "land",
    "sea": "sea",
    "river": "rivers",
    "pool": "pools",
    "islet": "islets",
    "lava": "lava",
    "prop": "standing things",
    "crown": "tree crowns",
    "veil": "still cloud or mist",
    "fall": "waterfalls",
    "fragment": "loose rocks below",
}
_QUALITIES = {
    "bedded": "resting on a bed",
    "hollow": "a crust over nothing",
    "afloat": "floating above the ground",
    "tilted": "tilted off the grid",
    "tilted-prop": "tilted off the grid",
    "fighting": "two faces in one place",
}
_COLOURED = {
    "ground": "{} ground",
    "water": "{} water",
    "cover": "{} tops",
    "under": "{} underneath",
}
# How a bound on each layer reads, and the layer's own name.
_LAYERS = {
    "height": ("{} high", "height"),
    "rise": ("{} above the low ground", "height over the low ground"),
    "thickness": ("{} thick", "thickness"),
    "slope": ("with a slope {}", "slope"),
    "tall": ("{} tall", "tallness"),
    "level": ("with its water {} high", "water level"),
    "depth": ("{} deep", "depth"),
    "bank": ("with banks {} high", "height of the banks"),
    "drop": ("falling {}", "drop"),
    "inland": ("{} inland", "distance inland"),
    "inside": ("{} inside the biome", "distance inside the biome"),
}
_MOVERS = re.compile(
    r"((?:[a-z/]+ )?[a-z/]+) that ((?:falls|rises|blows|drifts|hangs|walks|pours|moves|/)+)"
)
_REWORDINGS = (
    (r"\bthe patches of\b", "the number of patches of"),
    (r"\bno cell is\b", "the map has no place that is"),
    (r"([\d.]+) to 1000 long", r"at least \1 units long"),
    (r"(\d) long\b", r"\1 units long"),
    (r"\) \(", "; "),
    (r"\b1 units\b", "1 unit"),
)


def measurements(mark: Mark) -> list[tuple[str, str]]:
    """What was expected and what was found, for each way in which the item can hold."""
    expected, actual = (text.split(_ALTERNATIVES) for text in (mark.expected, mark.actual))
    if len(expected) != len(actual):
        expected, actual = [mark.expected], [mark.actual]
    return list(zip(map(in_words, expected), map(in_words, actual), strict=True))


def in_words(text: str) -> str:
    """The text with no rubric syntax. A unit is a hundredth of the island's width."""
    text = _MOVERS.sub(_movers, text)
    for layer, (_, name) in _LAYERS.items():
        text = text.replace(f"the {layer} of [", f"the {name} of [")
    text = _SELECTION.sub(_selection, text)
    for pattern, replacement in _REWORDINGS:
        text = re.sub(pattern, replacement, text)
    return re.sub(r"[a-z]+(/[a-z]+)+", lambda match: _either(match[0].split("/")), text)


def _movers(match: re.Match[str]) -> str:
    things = re.sub(r"\b(thing|speck|cloud)\b", r"\1s", match[1]).replace("body", "bodies")
    is_plural = things.endswith("s")
    return f"{things} that {re.sub(r's(?=/|$)', '', match[2]) if is_plural else match[2]}"


def _selection(match: re.Match[str]) -> str:
    choices = [[_TERM.fullmatch(term) for term in part.split()] for part in match[1].split(" or ")]
    if not all(terms and all(terms) for terms in choices):
        return match[0]
    return " or ".join(_cells([term for term in terms if term]) for terms in choices)


def _cells(terms: list[re.Match[str]]) -> str:
    """What the cells are, in which biome, and in brackets all else that they must meet."""
    things, biomes, conditions = [], [], []
    for term in terms:
        denied, head, colours, sign, number = term.groups()
        names = head.split("|")
        words = _either(
            [_THINGS.get(name) or _QUALITIES.get(name) or f"the {name}" for name in names]
        )
        if colours:
            words = _COLOURED.get(head, f"{{}} {head}").format(_either(colours.split("|")))
        elif sign == "~":
            words = f"within {number} units of {words}"
        elif sign:
            bound = f"{'over' if sign == '>' else 'under'} {number}{' units' * (head != 'slope')}"
            words = _LAYERS.get(head, (f"{head} {{}}",))[0].format(bound)
        if denied:
            conditions.append(f"not {words}")
        elif sign or head == "under" or names[0] in _QUALITIES:
            conditions.append(words)
        elif colours or names[0] in _THINGS:
            things.append(words)
        else:
            biomes.append(words)
    subject = " in ".join(things[:1] + biomes) or conditions.pop(0)
    conditions = [f"with {thing}" for thing in things[1:]] + conditions
    return f"{subject} ({', '.join(conditions)})" if conditions else subject


def _either(names: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
