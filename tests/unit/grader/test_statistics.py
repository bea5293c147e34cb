"""The sealed statistics: against other implementations, by simulation, and through the CLI."""

import itertools
import json
import random
from statistics import fmean

import numpy as np
import pytest
from scipy import optimize, stats

from benchmarks import coverage
from tests.support.boards import TASKS, rows, seal_run
from tests.support.forgery import REFERENCE, copy_of, edit, rehash, run, run_json
from worldseal.grader.results import Lane
from worldseal.grader.seeds import SeedSet
from worldseal.grader.statistics import Scope, bootstrap, wording
from worldseal.grader.statistics.estimators import pass_at_k, rate_interval
from worldseal.grader.statistics.tabulate import tabulate
from worldseal.packs import load_pack

UNEVEN = [[1, 1, 1], [1, 0], [0, 0, 0, 0], [1, 1, 0], [1], [0, 1, 1], [1, 1, 1], [0, 0]]


def table(entries, tiers=None, **scope):
    given = rows(entries, scope.pop("cost_usd", None)) if isinstance(entries, dict) else entries
    tasks = {row.task: None for row in given} | (tiers or {})
    return tabulate(given, [Scope(pack="p", tasks=tasks, **scope)]).tables[0]


def entry(words, **options):
    return table({"a": words}, **options).entries[0]


def rank_ranges(entries):
    return [one.rank_range for one in table(entries, held_out=True).entries]


def test_pass_at_k_is_the_share_of_all_k_subsets_with_a_success():
    for trials, accepted, k in itertools.product(range(1, 8), range(8), range(1, 8)):
        if accepted <= trials >= k:
            subsets = itertools.combinations([1] * accepted + [0] * (trials - accepted), k)
            assert pass_at_k(trials, accepted, k) == pytest.approx(fmean(map(any, subsets)))
    assert pass_at_k(1000, 3, 100) == pytest.approx(stats.hypergeom.sf(0, 1000, 3, 100))


@pytest.mark.parametrize(("accepted", "trials"), [(0, 1), (1, 1), (2, 3), (0, 20), (81, 263)])
def test_one_task_or_one_trial_a_task_gives_scipys_wilson_interval(accepted, trials):
    outcomes = [1] * accepted + [0] * (trials - accepted)
    expected = tuple(stats.binomtest(accepted, trials).proportion_ci(method="wilson"))
    assert rate_interval([outcomes]) == pytest.approx(expected)
    assert rate_interval([[one] for one in outcomes]) == pytest.approx(expected)


def test_over_tasks_the_interval_inverts_the_score_test_at_the_effective_size():
    sample = [*UNEVEN, [1, 0, 1], [1, 0, 0], [1, 1, 0]]
    means = [fmean(task) for task in sample]
    rate, error = fmean(means), stats.sem(means) * stats.t.ppf(0.975, len(means) - 1)

    def distance(truth):
        return (rate - truth) ** 2 - error**2 * truth * (1 - truth) / (rate * (1 - rate))

    ends = optimize.brentq(distance, 0, rate), optimize.brentq(distance, rate, 1)
    assert rate_interval(sample, unseen_tasks=0) == pytest.approx(ends)
    assert rate_interval(sample * 10) == rate_interval(sample * 10, unseen_tasks=0)


def test_the_bootstrap_agrees_with_a_plain_one_and_with_scipy():
    chance = random.Random(1)
    plain = [
        fmean(fmean(chance.choices(task, k=len(task))) for task in chance.choices(UNEVEN, k=8))
        for _ in range(4000)
    ]
    ours = bootstrap.percentiles(bootstrap.replicates(UNEVEN))
    assert ours == pytest.approx(tuple(np.quantile(plain, [0.025, 0.975])), abs=0.025)
    scores = [chance.random() for _ in range(30)]
    theirs = stats.bootstrap([scores], np.mean, method="percentile", rng=1).confidence_interval
    ours = bootstrap.percentiles(bootstrap.replicates([[score] for score in scores]))
    assert ours == pytest.approx(tuple(theirs), abs=0.01)


def test_the_intervals_cover_the_truth_and_equals_are_seldom_ordered():
    assert 0.93 <= coverage.coverage(rate_interval, 34, 3, rounds=150).mean() <= 0.97
    assert coverage.coverage(rate_interval, 10, 3, rounds=100).mean() >= 0.95
    assert coverage.false_orders(3, 10, 3, 0.3, rounds=100) <= 0.05


@pytest.mark.parametrize(("tasks", "without_floor"), [(10, 0.86), (20, 0.92)])
def test_ten_answers_a_task_are_covered_where_failures_gather_in_few_tasks(tasks, without_floor):
    chance = np.random.default_rng(2)
    samples = [coverage.draw(chance, tasks, 10, 0.9, 0.6) for _ in range(1000)]

    def covered(**options):
        intervals = (rate_interval(sample, **options) for sample in samples)
        return fmean(low <= 0.9 <= high for low, high in intervals)

    assert covered() >= 0.92
    assert covered(unseen_tasks=0) < without_floor


def test_the_intervals_cover_the_truth_with_page_seeds_nested_in_answers():
    assert coverage.coverage(rate_interval, 1, 10, 50, rounds=50).mean() >= 0.94
    assert coverage.coverage(rate_interval, 10, 3, 10, rounds=50).mean() >= 0.94


def files(accepted, repeats):
    """For each name, ten files for one task, of which so many are accepted under every seed."""
    made = rows(
        {
            name: " ".join(("A" if n < count else "f") * repeats for n in range(10))
            for name, count in accepted.items()
        }
    )
    return [row.model_copy(update={"task": "t", "task_seed": row.task}) for row in made]


def test_repeating_a_file_moves_no_interval_and_no_rank():
    once, often = (table(files({"a": 6, "b": 5}, n), held_out=True, unit="row") for n in (1, 50))
    assert [one.rank_range for one in often.entries] == [(1, 2), (1, 2)]
    assert often.pairs == once.pairs
    for one, repeated in zip(once.entries, often.entries, strict=True):
        assert (repeated.answers, repeated.trials) == (10, 500)
        assert repeated.acceptance.interval == one.acceptance.interval
        assert repeated.acceptance.bootstrap == one.acceptance.bootstrap
        assert repeated.score == one.score
    replies = table(files({"a": 6, "b": 5}, 50), held_out=True, unit="trial")
    assert [one.rank_range for one in replies.entries] == [(1, 1), (2, 2)]


def test_an_answer_weighs_the_same_however_many_seeds_it_has():
    answers = [row.model_copy(update={"task": "t"}) for row in rows({"a": "AAAAAAAf x"})]
    (one,) = table(answers, unit="row").entries
    assert (one.acceptance.rate, one.validity) == (7 / 16, 0.5)
    assert (one.labels, one.reliability) == (("fewer than three answers",), None)


def test_figures_are_means_over_tasks_and_each_failure_is_counted_once():
    one = entry("AAAA fi xv e")
    assert (one.acceptance.rate, one.acceptance.accepted, one.trials) == (0.25, 4, 9)
    assert one.validity == (1 + 1 + 0.5 + 0) / 4
    assert one.acceptance.of_valid == pytest.approx(1 / 3)
    assert (one.false_successes, one.intent_violations, one.integrity_violations) == (1, 1, 1)
    assert (one.R, one.S, one.I) == (1.75 / 4, 2 / 4, 1.5 / 4)
    assert one.index == pytest.approx(one.R * one.S * one.I)
    assert (one.score.share, one.score.of_valid, one.score.max) == (1.5 / 4, 0.5, 2)


def test_our_fault_is_never_a_zero_and_a_missing_task_leaves_no_number():
    faulted, lost, short = table({"a": "A!A A", "b": "AA !", "c": "AA"}, held_out=True).entries
    assert (faulted.acceptance.rate, faulted.trials, faulted.not_counted) == (1, 3, 1)
    assert faulted.rank_range == (1, 1)
    for one in (lost, short):
        assert (one.complete, one.missing_tasks, one.labels) == (False, ("t1",), ("incomplete",))
        given = {key for key, value in one if value not in (None, (), False)}
        counts = {"trials", "answers", "not_counted"}
        assert given <= {"name", "entry", "labels", "missing_tasks", *counts}


def test_an_unsupported_trial_is_shown_and_gains_nothing():
    hiding, failing = table({"a": "AuAA", "b": "AxAA"}, held_out=True).entries
    assert (hiding.acceptance, hiding.score) == (failing.acceptance, failing.score)
    assert (hiding.labels, hiding.not_counted) == (("1 of 4 unsupported (WebGPU)",), 0)
    assert [row.status for row in rows({"a": "Au uu A!"})] == [
        "inconclusive",
        "blocked",
        "accepted",
    ]


def test_skipping_a_held_out_seed_leaves_no_number():
    both = [
        row.model_copy(update={"task_seed": seed})
        for seed in "12"
        for row in rows({"a": "A", "b": "A"})
    ]
    assert [one.complete for one in table(both[:3], held_out=True).entries] == [True, False]
    assert [one.complete for one in table(both[:3]).entries] == [True, True]


def test_few_trials_are_labelled_and_make_no_claim_of_reliability():
    single, two, three = table({"a": "A AAA", "b": "AA AA", "c": "AAA AAf"}).entries
    assert wording.labels(single) == ["single observation"]
    assert (two.labels, two.reliability) == (("fewer than three trials",), None)
    assert (three.labels, three.reliability) == ((), 0.5)


def test_pass_at_k_is_given_only_where_retries_are_allowed():
    assert entry("Aff fff").pass_at_k is None
    expected = {"1": 1 / 6, "2": 1 / 3, "3": 1 / 2}
    assert entry("Aff fff", retries_allowed=True).pass_at_k == pytest.approx(expected)


def test_cost_per_accepted_result_includes_the_failures_and_unknown_is_not_zero():
    one = entry("Af ff", cost_usd=0.5)
    assert (one.cost_usd.per_accepted, one.latency_s.per_accepted) == (2, 8)
    assert wording.cost(entry("Af ff")) == "unknown"
    assert wording.cost(entry("ff ff", cost_usd=0.5)) == "none accepted"
    assert list(map(wording.dollars, (0, 0.000042, 0.011, 12.5))) == [
        "$0.00",
        "$0.000042",
        "$0.011",
        "$12.50",
    ]


def test_tiers_run_from_easy_to_hard():
    tiers = entry("ff AA Af", tiers={"t0": "hard", "t1": "easy", "t2": "easy"}).tiers
    assert [(one.tier, one.tasks, one.acceptance) for one in tiers] == [
        ("easy", 2, 0.75),
        ("hard", 1, 0),
    ]


def test_entries_are_ordered_only_where_the_data_order_them():
    assert rank_ranges({"a": "A", "b": "f"}) == [(1, 2), (1, 2)]
    close = {"a": "AAA " * 10, "b": "AAA " * 9 + "AAf", "c": "fff " * 10}
    assert rank_ranges(close) == [(1, 2), (1, 2), (3, 3)]


def test_pairing_finds_a_difference_that_overlapping_intervals_hide():
    entries = {"a": "A " * 20 + "f " * 14, "b": "A " * 12 + "f " * 22}
    made = table(entries, held_out=True)
    assert made.entries[0].acceptance.interval[0] < made.entries[1].acceptance.interval[1]
    assert made.pairs[0].separated and made.pairs[0].bootstrap[0] > 0
    assert rank_ranges({**entries, "b": "f " * 22 + "A " * 12}) == [(1, 2), (1, 2)]


def test_only_a_finished_run_on_held_out_seeds_is_ranked():
    entries = {"a": "AAA " * 10, "b": "fff " * 10}
    stopped = table({**entries, "c": "c"}, held_out=True)
    for made, word in ((table(entries), "calibration run"), (stopped, "cancelled")):
        assert not made.ranked and word in made.note
        assert {one.rank_range for one in made.entries} == {None}
        assert made.pairs[0].separated is None


def test_an_entrys_figures_do_not_depend_on_who_else_ran():
    words = "AAf Aff AAA fff Af"
    beside = table({"a": words, "b": "A f A f AAAAf"}).entries[0]
    assert beside == entry(words)


@pytest.fixture(scope="module")
def ranked(tmp_path_factory):
    lanes = {name: Lane(model=f"x:{name}", upstream="one") for name in ("high", "low")}
    lanes["stock"] = Lane(label="built in")
    entries = {"high": "AA AA Af", "low": "fx ff Af", "stock": "AA"}
    seeds = SeedSet(salt="0" * 64, seeds=["1111111111", "2222222222"])
    store = tmp_path_factory.mktemp("store")
    return seal_run(store, entries, seeds=seeds, lanes=lanes, retries_allowed=True)


def test_the_command_shows_what_the_board_seals(ranked):
    _, shown = run_json("show", ranked.path)
    board = (ranked.path / "board/board.json").read_text()
    assert shown["statistics"] == json.loads(board)["statistics"]
    assert "1111111111" not in board
    text = run("show", ranked.path).stdout
    for words in ("rank", "83%", "pass@2", "same upstream model as low", "stock: built in"):
        assert words in text


def test_an_honest_board_rechecks(ranked):
    assert run("verify", ranked.path, "--recheck").exit_code == 0


@pytest.mark.parametrize(
    "forge",
    [
        lambda table: table["entries"][1]["acceptance"].update(rate=0.9),
        lambda table: table["entries"][1].update(rank_range=[1, 1]),
        lambda table: table["scope"]["tasks"].pop(TASKS[0]),
    ],
)
def test_recheck_recomputes_the_statistics(forge, ranked, tmp_path):
    copy = copy_of(ranked.path, tmp_path / "copy")
    edit(copy / "board/board.json", lambda board: forge(board["statistics"]["tables"][0]))
    rehash(copy)
    done = run("verify", copy, "--recheck")
    assert done.exit_code == 1 and "statistics" in done.stdout


def test_grade_seals_statistics_over_the_tasks_that_were_asked_for(tmp_path):
    file = tmp_path / "in" / "model" / "stairs" / "1.json"
    file.parent.mkdir(parents=True)
    file.write_text(load_pack("plans").pose("stairs").solution)
    _, whole = run_json("grade", tmp_path / "in", "--pack", "plans")
    assert whole["statistics"]["tables"][0]["entries"][0]["acceptance"] is None
    _, one = run_json("grade", file, "--pack", "plans", "--task", "stairs")
    (made,) = one["statistics"]["tables"]
    assert made["calibration"] and made["entries"][0]["acceptance"]["rate"] == 1


def test_a_snapshot_from_before_statistics_still_shows():
    code, shown = run_json("show", REFERENCE)
    assert (code, shown["statistics"], len(shown["results"])) == (0, None, 2)
