"""The parsers that we wrote, on drawn input, and on all that has ever broken one."""

import json
import tarfile
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import invariants
from tests.support.invariants import tar_of
from worldseal.grader.judges import replies
from worldseal.grader.kinds import page as page_kind
from worldseal.snapshots import manifest
from worldseal.snapshots.verification import verify_folder


def fuzz(*strategies):
    """The same few cases each time in CI; `-m sweep` draws many more, and new ones."""

    def decorate(check):
        @pytest.mark.parametrize("cases", [40, pytest.param(2000, marks=pytest.mark.sweep)])
        def test(cases, tmp_path):
            @settings(
                max_examples=cases,
                derandomize=cases == 40,
                database=None,
                deadline=None,
                suppress_health_check=[HealthCheck.too_slow],
            )
            @given(st.tuples(*strategies))
            def run(drawn):
                check(tmp_path, *drawn)

            run()

        return test

    return decorate


def soup(*words, most=12):
    """Text made of these words, with a stray character here and there."""
    return st.lists(st.sampled_from(words * 4) | st.text(max_size=1), max_size=most).map("".join)


def one_of(words):
    return st.sampled_from(words.split())


HASH = "0" * 64
PATHS = soup("a", "B3SUMS", "/", "..", ".", "-", "\n", "\\", most=5)
HEADER = b'{"format":1}'
SNAPSHOT = {
    "header.json": HEADER,
    "B3SUMS": manifest.render({"header.json": manifest.digest(HEADER)}),
}
SIZES = st.sampled_from([0, 1, 512, 2049, -1, -512, 2**33, 2**62, 2**63 - 1, 2**70])
MEMBERS = st.tuples(
    PATHS,
    st.sampled_from([bytes([kind]) for kind in b"0\0001257LKSxgX"]),
    SIZES,
    st.dictionaries(
        one_of("path size mtime hdrcharset GNU.sparse.map GNU.sparse.size GNU.sparse.realsize"),
        SIZES.map(str) | PATHS,
        max_size=2,
    ),
)
URLS = st.tuples(
    one_of(
        "https://unpkg.com/ https://esm.sh/ http://cdn.jsdelivr.net/npm/ https://ga.jspm.io/npm: "
        "https://cdnjs.cloudflare.com/ajax/libs/ https://unpkg.com@localhost/"
    ),
    one_of("three three three three.js/r128 @tweenjs/tween.js secret three%2F..%2Fsecret"),
    st.just("")
    | soup("0.160.0", "^", "~", "*", "x", "-", "%20", "||", ">", "0", ".", most=5).map("@".__add__),
    one_of("/ /build/three /three.min.js /addons/a.js /+esm /_file/-/build/three.js /../../x"),
    st.just("")
    | soup("fflate@1", ",", "%23", "%3F", "%25", "%2F", "%5C", "%0A", "&external=", "*").map(
        "?deps=".__add__
    ),
).map("".join)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | soup("\ud800", "e", "\u0301", "```", "3", "snow", most=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(one_of("A a x seen saw comment biome é e\u0301"), inner, max_size=3)
    ),
    max_leaves=6,
).map(json.dumps)
AROUND = soup(
    "```", "json", "\n", "\r", "{", "}", "[", "]", '"', ",", "\\", "<think>", "</think>", most=3
)
REPLIES = soup(
    "```", "~~~", "html", "\n", " ", "<!doctype html>", "<script>", "</script>", "</html>"
)
PROSE = st.text(" \nabc.:*", max_size=20)


@fuzz(st.lists(PATHS, max_size=3))
def test_a_list(_, paths):
    lines = "".join(f"{HASH}  {path}\n" for path in paths)
    invariants.a_list_is_refused_or_canonical(lines.encode())


@fuzz(st.lists(MEMBERS, max_size=2), st.integers(0, 4000))
def test_an_archive(folder, members, cut):
    data = b""
    for name, kind, size, extended in members:
        member = tarfile.TarInfo(name)
        if extended:
            member.pax_headers = extended
            data += member.tobuf()[: -tarfile.BLOCKSIZE]
        member.type, member.size = kind, size
        data += member.tobuf(tarfile.GNU_FORMAT) + bytes(512 * (0 < size <= 512))
    whole = data + tar_of(SNAPSHOT)
    for archive in (whole, whole[:cut]):
        (file := folder / "a.tar").write_bytes(archive)
        invariants.an_archive_is_refused_or_read_as_tar_reads_it(file)


@fuzz(URLS)
def test_a_url(folder, url):
    with invariants.registry():
        invariants.a_url_gets_only_a_listed_library(folder, url)


@fuzz(AROUND, VALUES, AROUND)
def test_a_json_reply(_, before, value, after):
    for text in (f"[{value}]", before + value + after):
        invariants.json_is_refused_or_can_be_sealed(text.encode())
        invariants.a_judgment_is_malformed_or_can_be_sealed(text)
    answer = f'{{"A": {{"x": {value}, "seen": true, "saw": {value}}}, "biome": {value}}}'
    invariants.a_judgment_is_malformed_or_can_be_sealed(before + answer + after)


@fuzz(REPLIES, REPLIES)
def test_a_reply_with_a_page(_, said, more):
    invariants.a_page_is_cut_from_its_reply(said, more)


@fuzz(
    PROSE,
    soup("a", "\n", "`", "<p>", "é"),
    PROSE,
    one_of("``` ```` ~~~"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_fenced_page_comes_out_whole(_, before, body, after, fence, end):
    page = f"<!DOCTYPE html>{end}<body>{body.replace('`', '`.')}</html>{end}"
    said = f"{before}{end}{fence}html{end}{page}{fence}{end}{after}"
    assert page_kind.KIND.extract(said) == page


FILES = st.dictionaries(
    st.from_regex(r"[a-z0-9][a-z0-9._-]{0,12}", fullmatch=True),
    st.binary(max_size=600),
    min_size=1,
    max_size=4,
)
WORDS = soup("a", "é", " ", '"', "{", "]", ",", "//", "NaN", "\\").map(lambda text: f"a{text}a")
PLAIN_WORDS = WORDS.filter(lambda text: unicodedata.is_normalized("NFC", text))
PLAIN_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**53) + 1, 2**53 - 1)
    | st.floats(-1e9, 1e9)
    | PLAIN_WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(PLAIN_WORDS, inner, max_size=3),
    max_leaves=6,
)


@fuzz(FILES, st.sampled_from([tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT]))
def test_a_well_formed_list_and_archive(folder, files, tar_format):
    invariants.a_rendered_list_is_read_back(files)
    invariants.an_archive_of_a_snapshot_verifies(folder / "a.tar", files, tar_format)


@fuzz(
    one_of("https://unpkg.com/ https://cdn.jsdelivr.net/npm/"),
    st.sampled_from(invariants.VERSIONS),
    st.sampled_from(sorted(invariants.LIBRARY)),
)
def test_a_well_formed_url(folder, home, version, path):
    with invariants.registry():
        invariants.a_listed_file_is_served(folder, home, version, path)


@fuzz(st.dictionaries(PLAIN_WORDS, PLAIN_VALUES, max_size=3), st.sampled_from([None, 0, 2]))
def test_well_formed_json(_, value, indent):
    invariants.plain_json_is_read(value, indent)


@fuzz(PROSE, st.integers(0, 5) | st.floats(0, 5), WORDS, st.booleans())
def test_a_well_formed_judgment(_, prose, points, words, seen):
    invariants.a_well_formed_judgment_is_read(prose, points, words, seen)


def test_false_starts_do_not_hide_a_second_answer():
    copied, own = '{"A": {"x": 5}}', '{"A": {"x": 1}}'
    with pytest.raises(replies.MalformedReply, match="more than 500"):
        replies.read_scores(copied + '{"' * 600 + own, ["A"], ["x"])


def test_a_member_longer_than_any_disk_is_the_archives_fault(tmp_path):
    (member := tarfile.TarInfo("a")).size = 2**62
    (file := tmp_path / "a.tar").write_bytes(member.tobuf(tarfile.GNU_FORMAT) + bytes(1024))
    assert [one.kind for one in verify_folder(file).problems] == ["malformed"]


def test_a_member_cannot_claim_the_bytes_after_it_by_a_sparse_size(tmp_path):
    (member := tarfile.TarInfo("a")).pax_headers = {"GNU.sparse.realsize": "1024"}
    (file := tmp_path / "a.tar").write_bytes(member.tobuf() + tar_of(SNAPSHOT))
    (problem,) = verify_folder(file).problems
    assert problem.kind == "malformed" and "a is sparse" in problem.detail


def test_a_wrong_hash_is_not_hidden_by_a_second_list(tmp_path):
    inner = manifest.render({"f": manifest.digest(b"")})
    middle = manifest.render({"b/B3SUMS": HASH})
    files = {"header.json": HEADER, "a/B3SUMS": middle, "a/b/B3SUMS": inner}
    root = manifest.render({name: manifest.digest(data) for name, data in files.items()})
    (file := tmp_path / "a.tar").write_bytes(tar_of({**files, "a/b/f": b"", "B3SUMS": root}))
    found = {(one.kind, one.path) for one in verify_folder(file).problems}
    assert ("malformed", "a/b/B3SUMS") in found
