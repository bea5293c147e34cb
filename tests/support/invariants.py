"""What must hold of each parser. Any fuzzer can drive these.

Each parser has two: what holds whatever it is given, and what it must read from well-formed input.
A parser that refused everything would pass the first alone.
"""

import contextlib
import gzip
import io
import json
import tarfile
from unittest import mock

from worldseal.grader.judges import replies
from worldseal.grader.kinds import page as page_kind
from worldseal.grader.kinds import plan as plan_kind
from worldseal.grader.runs import artifact
from worldseal.sandbox import json_document
from worldseal.sandbox.encoding import decode
from worldseal.sandbox.flaws import Invalid
from worldseal.sandbox.mirror import Mirror, converter, npm, urls
from worldseal.sandbox.mirror.libraries import LISTED
from worldseal.snapshots import canonical, manifest
from worldseal.snapshots.archive import scan_archive
from worldseal.snapshots.verification import verify_folder

VERSIONS = ["0.128.0", "0.160.0"]
LIBRARY = {
    "package.json": '{"main": "build/three.js", "exports": {"./addons/*": "./examples/jsm/*"}}',
    "build/three.js": "exports.REVISION = 1",
    "examples/jsm/a.js": "import * as T from 'three'; import 'fflate/x'; export default T",
}


def tar_of(files, **options):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w", **options) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return stream.getvalue()


def a_list_is_refused_or_canonical(data):
    try:
        hashes = manifest.parse(data)
    except ValueError:
        return
    assert manifest.render(hashes) == data
    assert not any({"", ".", ".."} & set(path.split("/")) for path in hashes)


def an_archive_is_refused_or_read_as_tar_reads_it(file):
    tree = scan_archive(file)
    verification = verify_folder(file)
    assert not any(".." in path.split("/") for path in verification.hashes)
    if tree.problems:
        assert not verification.ok
        return
    with tarfile.open(file, "r:") as archive:
        members = [one for one in archive if one.isreg()]
        expected = [archive.extractfile(one).read() for one in members]
    found = [tree.read(name, 1 << 30) for name in tree.files]
    assert all(data in expected for data in found)
    if verification.ok:
        assert sorted(found) == sorted(expected)


@contextlib.contextmanager
def registry():
    """Stands in for npm and esbuild, and lets through only listed names and versions that it offered."""
    packed = gzip.compress(tar_of({f"package/{n}": text.encode() for n, text in LIBRARY.items()}))

    def versions(name):
        assert name in LISTED
        return {"versions": VERSIONS, "dist-tags": {"latest": VERSIONS[-1]}}

    def pack(name, version):
        assert name in LISTED and version in VERSIONS
        return packed

    converted = mock.patch.object(converter, "_run", return_value={"code": "export {};"})
    with mock.patch.multiple(npm, versions=versions, pack=pack), converted:
        yield


def a_url_gets_only_a_listed_library(folder, url):
    """Call it inside `registry`."""
    mirror = Mirror(folder)
    answer = mirror.answer(url)
    if answer.outcome != "served":
        assert not answer.body and not answer.redirect
        return
    name, _, version = answer.package.rpartition("@")
    assert name in LISTED and version in VERSIONS
    if answer.redirect:
        assert mirror.answer(answer.redirect).body
    elif answer.converted:
        for inner in urls.spelled_out(answer.body.decode()):
            own = mirror.answer(inner)
            assert (own.outcome, own.package) == ("served", answer.package)
            assert own.body != answer.body
    else:
        assert answer.body.decode().endswith(tuple(LIBRARY.values()))


def json_is_refused_or_can_be_sealed(data):
    try:
        value = json_document.parse(data)
    except Invalid as error:
        assert canonical([one.model_dump() for one in error.flaws]) != b"[]"
        return
    assert json_document.parse(canonical(value)) == value
    assert json_document.parse(f"```json\r\n{json.dumps(value)}\r\n```".encode("utf-16")) == value
    with contextlib.suppress(ValueError):
        if json.dumps(
            plain := json.loads(decode(data), parse_int=float), ensure_ascii=False
        ).isascii():
            assert json.loads(json.dumps(value), parse_int=float) == plain


def a_page_is_cut_from_its_reply(said, more):
    assert page_kind.KIND.extract(said) in said
    assert plan_kind.KIND.extract(said) == said
    joined = artifact.join(said, more)
    assert joined == more or (joined.startswith(said) and joined[len(said) :] in more)


def a_judgment_is_malformed_or_can_be_sealed(said):
    with contextlib.suppress(replies.MalformedReply):
        read = replies.read_scores(said, ["A"], ["x"])
        assert 0 <= read["A"]["scores"]["x"] <= 5 and canonical(read)
    with contextlib.suppress(replies.MalformedReply):
        read = replies.read_quotes(said, ["A"])
        assert len(read["A"]) <= replies.MAX_QUOTES and canonical(read)
    with contextlib.suppress(replies.MalformedReply):
        read = replies.read_sightings(said, ["A"])
        assert isinstance(read["A"]["seen"], bool) and canonical(read)
    with contextlib.suppress(replies.MalformedReply):
        assert replies.read_biome(said, ["Snow"]) == {"biome": "Snow"}


def a_rendered_list_is_read_back(files):
    hashes = {name: manifest.digest(data) for name, data in files.items()}
    text = "".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes))
    assert manifest.parse(text.encode()) == hashes


def an_archive_of_a_snapshot_verifies(file, files, tar_format):
    files = files | {"header.json": b'{"format":1}'}
    listing = manifest.render({name: manifest.digest(data) for name, data in files.items()})
    file.write_bytes(tar_of(files | {manifest.NAME: listing}, format=tar_format))
    verification, tree = verify_folder(file), scan_archive(file)
    assert (verification.ok, verification.id) == (True, manifest.digest(listing))
    assert {name: tree.read(name, 1 << 30) for name in files} == files


def a_listed_file_is_served(folder, home, version, path):
    """Call it inside `registry`."""
    answer = Mirror(folder).answer(f"{home}three@{version}/{path}")
    assert (answer.outcome, answer.package) == ("served", f"three@{version}")
    assert answer.body.decode() == LIBRARY[path]


def plain_json_is_read(value, indent):
    text = json.dumps(value, indent=indent)
    for document in (text, f"```json\n{text}\n```\n"):
        assert json_document.parse(document.encode()) == value


def a_well_formed_judgment_is_read(prose, points, words, seen):
    def said(answer):
        return f"{prose}\n```json\n{json.dumps(answer)}\n```\n{prose}"

    scores = replies.read_scores(said({"A": {"x": points, "comment": words}}), ["A"], ["x"])
    assert scores == {"A": {"scores": {"x": points}, "comment": words}}
    assert replies.read_quotes(said({"A": [words]}), ["A"]) == {"A": [words]}
    sighting = {"A": {"seen": seen, "saw": words}}
    assert replies.read_sightings(said(sighting), ["A"]) == sighting
    assert replies.read_biome(said({"biome": "snow"}), ["Snow", "Grove"]) == {"biome": "Snow"}
