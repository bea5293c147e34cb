"""The judges' pure parts: agreement, biases, blinding, batches, quotes and replies."""

import json
import random
from collections import Counter

import pytest

from tests.support.panels import flagged
from worldseal.grader.judges.agreement import alpha, icc
from worldseal.grader.judges.batches import BatchOrder, split_into_batches
from worldseal.grader.judges.blinding import Blinder
from worldseal.grader.judges.board import board_of
from worldseal.grader.judges.families import family_of, model_key
from worldseal.grader.judges.listing import MAX_ANSWER_CHARS, Listing
from worldseal.grader.judges.records import (
    Contender,
    JudgeInfo,
    JudgingRecord,
    Rating,
    WitnessedItem,
    WitnessReport,
)
from worldseal.grader.judges.replies import MalformedReply, read_scores
from worldseal.grader.judges.selection import select_trial
from worldseal.grader.results import Trial
from worldseal.packs import BUILT_IN, load_pack
from worldseal.packs.judging import parse_rubric

RUBRIC = parse_rubric(load_pack("island").files["judges.toml"], "island")


def units(*observers):
    return list(
        zip(*([None if c == "." else int(c) for c in row] for row in observers), strict=True)
    )


def test_alpha_matches_krippendorffs_worked_example():
    # "Computing Krippendorff's Alpha-Reliability" (2011): four observers, twelve units.
    table = units("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
    assert alpha(table) == pytest.approx(0.849, abs=5e-4)


def test_icc_matches_shrout_and_fleiss():
    # Their table 2 (1979): six targets, four judges.
    table = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert icc(table) == pytest.approx(0.29, abs=5e-4)
    assert icc([[*row, None] for row in table] + [[1, None, 9, 9, None]]) == icc(table)


@pytest.mark.parametrize(
    "table", [[], [[1, 2]], [[5, 5], [5, 5]], [[1, None], [None, 2]], [[1], [2]]]
)
def test_agreement_is_unknown_where_the_data_cannot_say(table):
    assert alpha(table) is None and icc(table) is None


def sitting(total, judges="abc", count=8, lengths=None, **more):
    """`total(judge, contender's number, repeat, wording)` out of 20, or None."""

    def rating(judge, number, repeat, wording):
        points = total(judge, number, repeat, wording)
        given = None if points is None else {one.id: points / 4 for one in RUBRIC.dimensions}
        return Rating(
            judge=judge,
            repeat=repeat,
            wording=wording,
            scores=given,
            mode="source",
            label="A",
            judgment="",
        )

    contenders = [
        Contender(
            **dict.fromkeys(("submission", "model", "family"), "abcdefghijklmnop"[n]),
            **{"entry": n, "task": "t", "trial": "", "status": "accepted", **more},
            source_chars=lengths[n] if lengths else 1000,
            ratings=[rating(j, n, r, w) for j in judges for r in (1, 2) for w in (1, 2)],
        )
        for n in range(count)
    ]
    seats = [JudgeInfo(name=judge, model=judge, family=judge.replace("y", "x")) for judge in judges]
    return JudgingRecord(rubric=RUBRIC, judges=seats, contenders=contenders)


def test_repeats_and_paraphrases_are_told_apart():
    def total(judge, number, repeat, wording):
        return 8 - number if (judge, wording) == ("a", 2) or (judge, repeat) == ("b", 2) else number

    found = board_of(sitting(total))["diagnostics"]
    alphas = {
        (r["judge"], r["between"]): r["alpha"]
        for r in found["agreement"]
        if r["dimension"] == "life"
    }
    assert alphas["a", "repeats"] == alphas["b", "paraphrases"] == alphas["c", "repeats"] == 1
    assert alphas["a", "paraphrases"] < 0 and alphas["b", "repeats"] < 0


def test_leaving_out_redundancy_and_disagreement():
    def total(judge, number, *_):
        return 10 + number if judge != "z" else {0: 20}.get(number, 10 + number % 2)

    found = board_of(sitting(total, "xyz", 5))["diagnostics"]
    assert found["top_gap"] == {
        "first": "a",
        "second": "e",
        "points": pytest.approx(2 / 3, abs=1e-4),
    }
    assert [r["without"] for r in found["leave_one_judge_out"] if r["top_changes"]] == ["z"]
    without_x, _ = found["leave_one_family_out"]
    assert [one["mean"] for one in without_x["means"]] == [20, 11, 11, 10, 10]
    assert [r["judges"] for r in found["redundancy"] if r["redundant"]] == [["x", "y"]]
    assert [(r["submission"], r["spread"]) for r in found["disagreements"][:2]] == [
        ("a", 10),
        ("e", 4),
    ]


def test_a_gap_in_the_ratings_is_no_bias_and_a_lone_judge_shows_none():
    def total(judge, number, *_):
        return None if judge == "b" and number > 3 else 2 * number

    assert flagged(board_of(sitting(total))["diagnostics"]) == {}
    lone = board_of(sitting(total, "a", lengths=[100 * 2**n for n in range(8)]))
    assert lone["diagnostics"]["leniency"][0]["points"] is None
    assert lone["diagnostics"]["length"][0]["correlation"] == 1
    assert any("rise with the source's length" in one for one in lone["warnings"])
    assert board_of(sitting(lambda *_: None))["standings"][0]["mean"] is None


def test_a_judge_who_goes_by_length_alone_is_flagged():
    merits = (16, 4, 9, 18, 3, 12)
    lengths = [1000 * n for n in range(1, 7)]
    held = sitting(lambda j, n, *_: 6 + n if j == "c" else merits[n], count=6, lengths=lengths)
    assert list(flagged(board_of(held)["diagnostics"])) == [("length", "c", None)]


def test_few_unbiased_panels_are_accused():
    accused = 0
    for seed in range(20):
        chance = random.Random(seed)
        merits, lengths = (
            [chance.randint(*span) for _ in range(8)] for span in ((5, 15), (500, 50000))
        )
        held = sitting(lambda _, n, *__, m=merits, c=chance: m[n] + c.gauss(0, 2), lengths=lengths)
        accused += bool(flagged(board_of(held)["diagnostics"]))
    assert accused <= 1


def test_witnesses_who_agree_dispute_the_ladder():
    measured = {"desert.cacti": False, "coast.palms": True, "coast.reefs": True}
    held = sitting(lambda *_: 10, count=1, measured=measured)
    said = {
        "desert.cacti": ("both", True),
        "coast.palms": ("neither", False),
        "coast.reefs": ("neither", None),
    }
    items = [
        WitnessedItem(id=i, biome="", asks="", finding=f, seen=s, saw="", quotes=())
        for i, (f, s) in said.items()
    ]
    who = {"submission": "a", "entry": 0, "task": "t", "trial": ""}
    testimony = WitnessReport(**who, source_judge="a", frames_judge="b", frames=(), items=items)
    clashes = board_of(held.model_copy(update={"witnesses": [testimony]}))["diagnostics"][
        "against_checks"
    ]
    assert [(r["check"], r["checks_say"]) for r in clashes] == [
        ("coast.palms", "found"),
        ("desert.cacti", "not found"),
    ]


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_rubric_names_what_its_pack_has(name):
    pack = load_pack(name)
    rubric, task = parse_rubric(pack.files["judges.toml"], name), pack.manifest.tasks[0]
    assert rubric.wordings > 1
    assert {c for one in rubric.dimensions for c in one.checks} <= {use.id for use in task.checks}
    if rubric.items:
        ladder = {item.id for group in task.rubric.groups for item in group.items}
        assert {item.measured_by for item in rubric.items} - {None} <= ladder
        assert list(rubric.biomes) == [biome.id for biome in task.shots.atlas.biomes]


@pytest.mark.parametrize(
    ("text", "blinded"),
    [
        ("<title>By Claude Opus 4.5</title>", "<title>By REDACTED</title>"),
        ("// GPT-4o mini, from OpenAI\nx", "// REDACTED, from REDACTED\nx"),
        ("const madeByGemini = CLAUDE_NOTE;", "const madeByREDACTED = REDACTED_NOTE;"),
        ("ACME one, acme_one, AcmeOne", "REDACTED, REDACTED, REDACTED"),
        ("Zoe\u0308 and ZOË; sonnet-4", "REDACTED and REDACTED; REDACTED"),
        (
            "<p>Acme</p><script>acme(); // Acme's</script>",
            "<p>REDACTED</p><script>acme(); // REDACTED's</script>",
        ),
        (
            '<script>o3("Made by Acme"); // o3, Opus',
            '<script>o3("Made by REDACTED"); // REDACTED, REDACTED',
        ),
        ("<meta> phi, llama, Egypt, gptr, grokking, island, a, 12", None),
    ],
)
def test_blinding(text, blinded):
    blind = Blinder(["acme-one", "Zoë", "island", "a", "12", "o3"], ["acme"], "Draw an island.")
    assert blind(text) == (blinded or text)


def test_models_and_families_by_any_spelling():
    assert model_key("anthropic:claude-opus-4-1-20250805") == model_key("Opus 4.1")
    assert model_key("openrouter:openai/gpt-5") == model_key("gpt-5") != model_key("gpt-5-mini")
    models = ("openai:claude-x", "fable", "openai:o3-mini", "openai:org/Acme-7b", "qwen3:8b")
    assert list(map(family_of, models)) == ["anthropic", "anthropic", "openai", "acme", "alibaba"]


def test_a_trial_that_we_lost_is_not_the_earliest():
    lost, empty = (
        Trial(id="", seed="1", folder="", attempts=(), checks=(), status="blocked", fault=fault)
        for fault in ("infrastructure", "submission")
    )
    assert select_trial([lost, empty]) is empty and select_trial([lost]) is lost


def test_batches_are_seeded_and_balanced():
    for seed in map(str, range(40)):
        chance = random.Random(seed)
        families = {n: chance.choice("aaabbc") for n in range(chance.randint(1, 20))}
        dealt = split_into_batches(families, size := chance.randint(1, 6), seed)
        assert dealt == split_into_batches(families, size, seed)
        assert sorted(n for batch in dealt for n in batch) == list(families)
        assert max(map(len, dealt)) <= min(size, min(map(len, dealt)) + 1)
        for family in "abc":
            counts = [sum(families[n] == family for n in batch) for batch in dealt]
            assert max(counts) - min(counts) <= 1
    families = dict(enumerate("abcd"))
    seating = BatchOrder(families, "1")
    places = Counter(pair for _ in range(8) for pair in enumerate(seating.order(range(4))))
    assert set(places.values()) == {2}
    assert len({tuple(BatchOrder(families, str(n)).order(range(4))) for n in range(9)}) > 3


PAGE = """<!-- a goat in markup -->
<style>/* a goat in a style */ p { background: url(//host/goat.png) }</style>
<p>It's no script // a goat in text</p>
<script>
addDeer(1); // a goat after code
/* a goat
   addYak(2); */
const url = "https://host/*"; addFox(3);
const slashes = /[/*']\\//; addOwl(4); // behind a pattern
const half = (a) / 2; // behind a division /
if (a) /'/.test(b); // behind a condition
const shader = `float x; // in a shader ${ {a: addCrab(5)}.a /* in a hole */ } /* again */`;
// addEel(6);
addEel(6);
</script>"""


@pytest.mark.parametrize(
    ("result", "quotes"),
    [
        (
            "code",
            [
                "addDeer(1); // a goat",
                "5| addDeer( 1 );",
                "addFox(3)",
                "addOwl(4)",
                "addCrab(5)",
                "addEel(6);",
                "host/goat.png",
                "a goat in text",
            ],
        ),
        (
            "comment",
            [
                "goat in markup",
                "goat in a style",
                "; // a goat after code",
                "addYak(2);",
                "behind a pattern",
                "behind a division",
                "behind a condition",
                "in a shader",
                "in a hole",
                "/* again */",
            ],
        ),
        ("absent", ["addGoat(1);", "addDeer(1); addFox(3);", "ADDFOX(3)", "5| "]),
        ("trivial", [");", "a"]),
    ],
)
def test_only_a_quote_of_code_earns(result, quotes):
    listing = Listing(PAGE)
    found = {quote: listing.check(quote, "source").result for quote in quotes}
    assert found == dict.fromkeys(quotes, result) | ({"a": "comment"} if "a" in quotes else {})


def test_quotes_are_placed_and_tools_are_bounded():
    assert Listing(PAGE).check("addEel(6);\n</script>", "agent").lines == (14, 15)
    long = Listing("x" * 50_000 + "needle" + "y" * 50_000 + "\nz" * 500)
    assert "xneedley" in long.search("NEEDLE") and len(long.search("needle")) < 500
    assert len(long.read(1, 9)) == MAX_ANSWER_CHARS and long.read(2, 400).count("\n") == 79
    assert "no such lines" in long.read(0, 5) and long.search(".*") == "Nothing was found."


GOOD = json.dumps({"A": {"x": 3, "y": 0}})


@pytest.mark.parametrize(
    "reply",
    [
        f"Here {{it}} is:\n```json\n{GOOD}\n```",
        '{"scores": {"Contender A": {"X": "3", "y": 0.0}}}',
        f'<think>{{"A": {{"x": 5, "y": 5}}}}</think>{GOOD} {GOOD}',
    ],
)
def test_a_reply_may_be_dressed(reply):
    assert read_scores(reply, "A", "xy")["A"]["scores"] == {"x": 3, "y": 0}


@pytest.mark.parametrize(
    "reply",
    [
        *(
            GOOD.replace("3", bad)
            for bad in ("6", "-1", "NaN", "true", "null", '"3/5"', "9" * 5000)
        ),
        *(
            "",
            GOOD[:-1],
            '{"A": 3}',
            '{"A": {"x": 3}}',
            '{"a":' * 5000,
            GOOD + GOOD.replace("3", "5"),
        ),
    ],
    ids=lambda reply: reply[:24],
)
def test_a_reply_that_is_not_an_answer_is_malformed(reply):
    with pytest.raises(MalformedReply):
        read_scores(reply, "A", "xy")
