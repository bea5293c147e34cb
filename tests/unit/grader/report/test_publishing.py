"""`report`, `reply` and `export` as files and messages. tests/browser/ has the pages."""

import csv
import io
import json
import re

import pytest
from markdown_it import MarkdownIt

from tests.support.boards import HOSTILE, seal_run
from tests.support.forgery import REFERENCE, copy_of, edit, rehash, run, run_json
from worldseal.grader.report import site
from worldseal.grader.seeds import SeedSet
from worldseal.snapshots import verify_folder

SEEDS = SeedSet(salt="0" * 64, seeds=[str(2**127 + 1), str(2**126 + 2)])


@pytest.fixture(scope="module")
def sealed(tmp_path_factory):
    """A calibration run, and one on held-out seeds."""
    store = tmp_path_factory.mktemp("store")
    entries = {"alder": "A A f", "birch": "x f A", "cedar": "A"} | dict.fromkeys(HOSTILE, "f")
    held_out = seal_run(store, {"alder": "AA Af AA", "birch": "ff xf fA"}, seeds=SEEDS)
    return seal_run(store, entries), held_out


@pytest.fixture
def calibration(sealed):
    return sealed[0]


@pytest.fixture
def ranked(sealed):
    return sealed[1]


@pytest.fixture
def report(tmp_path):
    """Write a report, and return its index and the text of all its files."""

    def write(*arguments):
        done = run("report", *arguments, "-o", tmp_path / "site")
        assert done.exit_code == 0, done.stderr
        assert done.stdout.splitlines()[-1].endswith(str(tmp_path / "site" / "index.html"))
        files = [file for file in (tmp_path / "site").rglob("*") if file.is_file()]
        everything = "".join(file.read_text(errors="replace") for file in files)
        return (tmp_path / "site" / "index.html").read_text(), everything

    return write


def row_of(index, name):
    rows = re.findall(r"<tbody data-row.*?</tbody>", index, re.S)
    return next(row for row in rows if f"<bdi>{name}</bdi></a>" in row)


def test_a_calibration_run_has_no_rank_and_an_incomplete_entry_no_number(calibration, report):
    index, _ = report(calibration.path)
    assert ">Rank<" not in index and index.index("calibration run") < index.index("<table")
    assert "67%" in row_of(index, "alder") and "single observation" in row_of(index, "alder")
    assert not re.search(r"\d", re.sub("<.*?>", "", row_of(index, "cedar")))


def test_a_ranked_run_has_ranks_and_keeps_its_seeds_unless_asked(ranked, report):
    index, everything = report(ranked.path)
    assert ">Rank<" in index and "calibration" not in index
    assert SEEDS.seeds[0] not in everything
    assert SEEDS.seeds[0] in report(ranked.path, "--reveal-seeds")[1]
    assert SEEDS.seeds[0] not in run("export", ranked.path, "--format", "json").stdout


def test_figures_are_read_and_never_computed(ranked, report, tmp_path):
    copy = copy_of(ranked.path, tmp_path / "copy")
    alder = lambda board: board["statistics"]["tables"][0]["entries"][0]  # noqa: E731
    edit(copy / "board/board.json", lambda board: alder(board).update(validity=0.37))
    done = run("report", copy, "-o", tmp_path / "site")
    assert done.exit_code == 1 and "board/board.json" in done.stderr
    assert not (tmp_path / "site").exists()
    rehash(copy)
    assert "37%" in row_of(report(copy)[0], "alder")


def test_one_table_for_each_pack_and_verifier(calibration, report, tmp_path):
    same = seal_run(tmp_path / "store", {"damson": "A A A"})
    assert report(calibration.path, same.path)[0].count('<table class="board">') == 1
    other = copy_of(same.path, tmp_path / "other")
    edit(other / "header.json", lambda header: header["verifier"].update(digest="0" * 64))
    rehash(other)
    assert report(calibration.path, other, REFERENCE)[0].count('<table class="board">') == 3


def test_an_unsandboxed_grading_is_labelled(report, tmp_path):
    copy = copy_of(REFERENCE, tmp_path / "copy")
    edit(copy / "entries/0/entry.json", lambda entry: entry["machine"].update(sandbox="none"))
    rehash(copy)
    assert "no sandbox" in row_of(report(copy)[0], "orrery")


def test_a_disclosure_gives_only_what_was_disclosed(calibration, report, tmp_path):
    run("reply", calibration.path, "--entry", "birch", "--author", "B", "--text", "Unseen words")
    assert "Unseen words" in report(calibration.path)[1]
    for name, options in {"own": ("--only", "alder"), "board": ("--board",), "none": ()}.items():
        assert run("disclose", calibration.path, "-o", tmp_path / name, *options).exit_code == 0
    index, everything = report(tmp_path / "own")
    assert "alder" in index and "withheld" in index
    assert not re.search("birch|cedar|Unseen words", everything)
    index, everything = report(tmp_path / "board")
    assert "67%" in row_of(index, "alder") and not list(tmp_path.glob("site/pages/trial-*"))
    assert not re.search("alder|birch", report(tmp_path / "none")[1])


def test_a_report_replaces_only_an_earlier_report(ranked, report, tmp_path):
    report(ranked.path)
    (tmp_path / "site" / "CNAME").write_text("mine")
    report(REFERENCE)
    (tmp_path / "site" / "index.html").write_text("mine")
    for target in (tmp_path / "site", tmp_path / "site" / "CNAME", ranked.path / "report"):
        assert run("report", ranked.path, "-o", target).exit_code == 2
    assert {(tmp_path / "site" / name).read_text() for name in ("CNAME", "index.html")} == {"mine"}
    assert verify_folder(ranked.path).ok


def test_long_boards_are_paged_and_every_link_leads_to_a_file(ranked, tmp_path, monkeypatch):
    monkeypatch.setattr(site, "_TRIALS_A_PAGE", 4)
    monkeypatch.setattr(site, "_PARTIES_A_PAGE", 1)
    many = seal_run(tmp_path / "store", {f"n{n}": "A" for n in range(11)} | {"m": "AAAAA"})
    run("report", many.path, ranked.path, REFERENCE, "-o", tmp_path / "site")
    pages = {page.resolve() for page in (tmp_path / "site").rglob("*.html")}
    linked = {
        (page.parent / link).resolve()
        for page in pages
        for link in re.findall(r'(?:href|src)="(?!data:)([^"#]+)', page.read_text())
    }
    assert all(file.is_file() for file in linked) and pages <= linked
    assert {"board-1-page-2.html", "entry-1-11-page-2.html"} <= {page.name for page in pages}


def test_open_hands_the_index_to_the_browser(ranked, report, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    report(ranked.path, "--open")
    assert opened == [(tmp_path / "site" / "index.html").as_uri()]


def test_a_reply_is_sealed_on_its_own_and_a_later_one_takes_its_place(ranked, report):
    reply = ("reply", ranked.path, "--entry", "birch")
    _, first = run_json(*reply, "--author", "Its makers", "--text", "word " * 100)
    header = json.loads(run("show", first["snapshot"], "--json").stdout)
    assert header["parent"] == ranked.snapshot and verify_folder(ranked.path).id == ranked.snapshot
    assert run("verify", first["path"]).exit_code == 0
    run(*reply, "--author", "Its makers", "--text", "Second\r\nthoughts", "--note", "Noted")
    index, everything = report(ranked.path)
    row = row_of(index, "birch")
    assert "Second\nthoughts" in row and "Its makers" in row and "word word" not in everything
    assert re.search("Operator.s note.*Noted", row) and "thoughts" not in row_of(index, "alder")


def test_a_declined_statement_is_never_repeated(ranked, report, tmp_path):
    reply = ("reply", ranked.path, "--entry", "alder")
    statement = ("--author", "A", "--text", "Slander")
    _, said = run_json(*reply, *statement)
    _, declined = run_json(*reply, "--decline")
    assert "Slander" not in json.dumps(declined)
    run(*reply, *statement)
    index, everything = report(ranked.path, said["path"])
    assert "declined" in row_of(index, "alder") and "Slander" not in everything

    (tmp_path / "default-store" / declined["snapshot"] / "stray").touch()
    assert run("report", ranked.path, "-o", tmp_path / "site").exit_code == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--author", "A", "--text", "word " * 101), "101 words"),
        (("--author", "A", "--text", "x" * 2001), "2001 characters"),
        (("--author", "A", "--text", " "), "empty"),
        (("--author", "A", "--text", "\x1b[2J"), "U+001B"),
        (("--text", "Anonymous"), "--author"),
        (("--author", "A", "--file", "nowhere.txt"), "nowhere.txt"),
        (("--note", "N", "--entry", "elm"), "no entry named elm"),
        (("--note", "N", "--task", "moat"), "no task moat"),
        ((), "give a statement"),
    ],
)
def test_a_bad_reply_is_refused(options, cause, ranked, tmp_path):
    done = run("reply", ranked.path, "--entry", "alder", *options)
    assert done.exit_code == 2 and cause in done.stderr
    assert not (tmp_path / "default-store").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_statement_reads_the_same_however_it_was_saved(encoding, ranked, tmp_path):
    (file := tmp_path / "said.txt").write_bytes("Déjà\r\nvu\r\n".encode(encoding))
    _, sealed = run_json("reply", ranked.path, "--entry", "alder", "--author", "A", "--file", file)
    assert sealed["statement"] == "Déjà\nvu"


def test_the_tables_have_the_sealed_figures(ranked, tmp_path):
    alder = ranked.statistics.tables[0].entries[0]
    assert run("export", ranked.path, "--format", "csv", "-o", tmp_path / "a.csv").exit_code == 0
    first = next(csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text())))
    assert (first["entry"], first["rank_best"], first["trials"]) == ("alder", "1", "6")
    assert float(first["acceptance_low"]) == alder.acceptance.interval[0]
    assert float(first["score_points"]) == pytest.approx(
        alder.score.share * float(first["score_max"])
    )
    whole = json.loads(run("export", ranked.path, "--format", "json").stdout)
    assert [len(whole[name]) for name in ("entries", "tasks", "trials")] == [2, 6, 12]
    assert whole["entries"][0]["index"] == alder.index
    assert "| 83% |" in run("export", ranked.path, "--format", "markdown").stdout
    assert "stopped-orrery,page,rejected" in run("export", REFERENCE, "--format", "csv").stdout


@pytest.mark.parametrize("table", ["entries", "tasks", "trials"])
def test_names_stay_text_in_spreadsheets_and_markdown(table, calibration):
    export = ("export", calibration.path, "--table", table, "--format")
    text = run(*export, "csv").stdout
    for separator in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    tokens = MarkdownIt().enable("table").parse(run(*export, "markdown").stdout)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {"text", "code_inline"}
    assert {" ".join(name.split()) for name in HOSTILE} <= {child.content for child in inline}
