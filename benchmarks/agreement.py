"""How often the ladder agrees with labels on a seeded sample of its items.

    python benchmarks/agreement.py draw SEED FOLDER_OF_WORLDS   the sheet to fill in, as CSV
    python benchmarks/agreement.py compare LABELS SNAPSHOT      the agreement, and each miss

A label says whether what the item asks is true of the world: yes or no. For a forbidden item, yes
means that the forbidden thing is there. `compare` exits 1 below 90%.
"""

import csv
import random
import sys
from itertools import product
from pathlib import Path

from worldseal.grader import open_snapshot
from worldseal.packs import load_pack

SAMPLE = 154
MIN_AGREEMENT = 0.9


def draw(seed: int, folder: Path) -> int:
    rubric = load_pack("island").task("island").rubric
    worlds = sorted(file.parent.name for file in folder.glob("*/world.html"))
    pairs = random.Random(seed).sample(list(product(worlds, enumerate(rubric.items))), SAMPLE)
    sheet = csv.writer(sys.stdout, lineterminator="\n")
    sheet.writerow(["world", "item", "holds", "asks"])
    for world, (_, item) in sorted(pairs, key=lambda pair: (pair[0], pair[1][0])):
        sheet.writerow([world, item.id, "", item.asks])
    return 0


def compare(labels: Path, snapshot: str) -> int:
    marks = {
        (row.submission, item["id"]): item
        for row in open_snapshot(snapshot).results
        for part in row.trials[0].score["parts"].values()
        for item in part["items"]
    }
    with labels.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    misses = 0
    for row in rows:
        mark = marks[row["world"], row["item"]]
        if bool(mark["holds"]) != {"yes": True, "no": False}[row["holds"]]:
            misses += 1
            print(f"{row['world']:18}{row['item']:32}labelled {row['holds']:4}{mark['actual']}")
    agreed = len(rows) - misses
    print(f"{agreed} of {len(rows)} agree: {agreed / len(rows):.1%}")
    return int(agreed < MIN_AGREEMENT * len(rows))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["draw", seed, folder]:
            sys.exit(draw(int(seed), Path(folder)))
        case ["compare", labels, snapshot]:
            sys.exit(compare(Path(labels), snapshot))
    sys.exit(__doc__)
