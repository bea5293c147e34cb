"""The named parts of `make sweep`. Run this file to list them."""

import re

# A test belongs to the first entry whose pattern is in its id. The tests of an entry with several
# parts are dealt out among them in turn. Give an entry more parts before one nears 45 minutes.
PARTS = {
    r"move_a_score_little\[opus-5": ["largest-world-seeds"],
    r"move_a_score_little": ["world-seeds-1", "world-seeds-2"],
    r"test_corpus_worlds.py.*twin": [
        "world-twins-1",
        "world-twins-2",
        "world-twins-3",
        "world-twins-4",
    ],
    r"test_corpus_worlds.py|real_world": ["real-worlds"],
    r"test_corpus_pages.py|test_viewers.py": ["real-pages"],
    r"test_ladder.py": ["island-twins-1", "island-twins-2", "island-twins-3"],
    r"island|test_day_and_seasons.py": ["islands"],
    r"test_simulations.py": ["simulations"],
    r"test_play.py|test_first_person.py": ["play-1", "play-2"],
    r"tests/browser/packs/|test_scenespec.py": ["packs"],
    r"tests/browser/": ["browser"],
    r"test_compose.py": ["compose"],
    r"tests/system/": ["system"],
    r"": ["unit"],
}
NAMES = [name for names in PARTS.values() for name in names]


def parts_of(test_ids):
    """The name of each test's part, in order."""
    dealt = dict.fromkeys(PARTS, 0)
    for test_id in test_ids:
        pattern = next(pattern for pattern in PARTS if re.search(pattern, test_id))
        yield PARTS[pattern][dealt[pattern] % len(PARTS[pattern])]
        dealt[pattern] += 1


if __name__ == "__main__":
    print(*NAMES)  # noqa: T201
