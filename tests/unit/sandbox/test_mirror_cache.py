"""What reaches the registry, and what damage to the cache does. The registry is a stand-in."""

import gzip
import json
import threading

import pytest
from blake3 import blake3

from tests.support.invariants import tar_of
from worldseal.sandbox.errors import InfrastructureError, Unavailable
from worldseal.sandbox.evidence import Request
from worldseal.sandbox.mirror import Answer, Mirror, PageMirror, PinnedMirror, npm

DEPENDENCIES = {
    "d3": {"d3-array": "^1", "renamed": "npm:real-name@1", "forked": "github:someone/forked"},
    "d3-array": {"internmap": ">= 1"},
}


def url(name, spec="1"):
    return f"https://cdn.jsdelivr.net/npm/{name}@{spec}/index.js"


class Registry:
    """Every package has the versions 1.0.0 and 1.1.0."""

    def __init__(self):
        self.asked, self.online = [], True

    def reach(self, *words):
        if not self.online:
            raise InfrastructureError("offline")
        self.asked += words

    def versions(self, name):
        self.reach(name)
        return {"versions": ["1.0.0", "1.1.0"], "dist-tags": {"latest": "1.1.0"}}

    def pack(self, name, version):
        self.reach(name, version)
        manifest = json.dumps({"dependencies": DEPENDENCIES.get(name, {})})
        files = {"package/package.json": manifest, "package/index.js": f"// {name} {version}"}
        return gzip.compress(tar_of({path: text.encode() for path, text in files.items()}))


@pytest.fixture
def registry(monkeypatch):
    registry = Registry()
    monkeypatch.setattr(npm, "versions", registry.versions)
    monkeypatch.setattr(npm, "pack", registry.pack)
    return registry


def sealed(page, *urls):
    answers = {each: page.answer(each) for each in urls}
    return [
        Request(
            url=each,
            script=True,
            outcome=answer.outcome,
            package=answer.package,
            blake3=blake3(answer.body).hexdigest() if answer.body else None,
        )
        for each, answer in sorted(answers.items())
    ]


def test_a_library_brings_its_dependencies_and_nothing_else(registry, tmp_path):
    page = PageMirror(Mirror(tmp_path), "")
    for name in ("d3", "d3-array", "internmap", "real-name"):
        assert page.answer(url(name)).outcome == "served"
    for name in ("renamed", "forked", "seed-4711"):
        assert page.answer(url(name)).outcome == "unlisted"
    assert page.answer(url("d3-array", "0.4711.0")).outcome == "no-such-version"
    assert set(registry.asked) == {"d3", "d3-array", "internmap", "real-name", "1.1.0"}


def test_a_dependency_may_load_first_if_the_page_names_its_library(registry, tmp_path):
    text = " ".join(map(url, ("internmap", "d3-array", "seed-4711", "d3")))
    assert PageMirror(Mirror(tmp_path), text).answer(url("internmap")).outcome == "served"
    assert "seed-4711" not in registry.asked


def test_an_answer_depends_on_no_other_page_and_no_earlier_run(registry, tmp_path):
    mirror = Mirror(tmp_path)
    PageMirror(mirror, "").answer(url("d3"))
    page = PageMirror(mirror, "")
    runs = [[page.answer(url(name)).outcome for name in ("d3-array", "d3")] for _ in range(2)]
    assert runs == [["unlisted", "served"]] * 2


def module_that_imports(*names):
    imports = "".join(f'import{{a}}from"https://esm.sh/{name}@1?raw";' for name in names)
    later = 'import("https://esm.sh/lodash@1?raw");'
    return Answer("served", body=(imports + later).encode(), converted=True)


def test_a_modules_imports_are_fetched_side_by_side(registry, tmp_path, monkeypatch):
    both_began = threading.Barrier(2, timeout=20)

    def pack(name, version):
        both_began.wait()
        return registry.pack(name, version)

    monkeypatch.setattr(npm, "pack", pack)
    page = PageMirror(Mirror(tmp_path), "")
    page.fetch_imports(module_that_imports("alea", "earcut", "seed-4711"))
    assert set(registry.asked) == {"alea", "earcut", "1.1.0"}
    registry.online = False
    assert {page.answer(url(name)).outcome for name in ("alea", "earcut")} == {"served"}


def test_an_import_that_cannot_be_fetched_fails_only_when_it_is_asked_for(registry, tmp_path):
    registry.online = False
    page = PageMirror(Mirror(tmp_path), "")
    page.fetch_imports(module_that_imports("alea"))
    with pytest.raises(InfrastructureError, match="offline"):
        page.answer(url("alea"))


def test_a_pack_adds_names(registry, tmp_path):
    assert PageMirror(Mirror(tmp_path), "", ["extra"]).answer(url("extra")).outcome == "served"
    assert PageMirror(Mirror(tmp_path), "").answer(url("extra")).outcome == "unlisted"


@pytest.mark.parametrize("online", [True, False])
def test_a_changed_letter_heals_or_is_our_fault(online, registry, tmp_path):
    right = Mirror(tmp_path).answer(url("alea"))
    whole = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    registry.online, faults = online, 0
    for file, data in whole.items():
        for at in range(2, len(data), 9):
            for each, intact in whole.items():
                each.write_bytes(intact)
            file.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
            try:
                assert Mirror(tmp_path).answer(url("alea")) == right, (file, at)
            except InfrastructureError:
                faults += 1
    assert bool(faults) != online


def test_a_cache_without_checksums_serves_offline_but_blames_no_page(registry, tmp_path):
    right = Mirror(tmp_path).answer(url("alea"))
    for file in (file for file in (tmp_path / "packages").rglob("*") if file.is_file()):
        record = json.loads(file.read_text())
        del record["//checksum"]
        file.write_text(json.dumps(record))
    registry.online = False
    assert Mirror(tmp_path).answer(url("alea")) == right
    index = tmp_path / "packages/alea/1.1.0.json"
    index.write_text(index.read_text().replace("index.js", "indez.js"))
    with pytest.raises(InfrastructureError, match="may be damaged"):
        Mirror(tmp_path).answer(url("alea"))
    registry.online = True
    assert Mirror(tmp_path).answer(url("alea")) == right


@pytest.mark.parametrize(
    "change", [{}, {"outcome": "not-found"}, {"blake3": "0" * 64}, {"package": "d3@1.0.0"}]
)
def test_earlier_requests_hold_only_if_each_gets_the_same_answer(change, registry, tmp_path):
    urls = [*map(url, ("d3", "d3-array", "unknown")), "https://example.invalid/a.js"]
    requests = [
        request.model_copy(update=change) if request.url == url("d3") else request
        for request in sealed(PageMirror(Mirror(tmp_path), ""), *urls)
    ]
    assert PageMirror(Mirror(tmp_path), "").answers_as_before(requests) == (not change)


def test_a_replay_gets_the_sealed_version_of_a_dependency(registry, tmp_path):
    requests = sealed(PageMirror(Mirror(tmp_path), ""), url("d3"), url("d3-array", "1.0.0"))
    requests[0] = requests[0].model_copy(update={"url": url("d3-array")})
    page = PageMirror(PinnedMirror(requests, exact=True, folder=tmp_path), url("d3"))
    assert page.answer(url("d3-array")).package == "d3-array@1.0.0"
    requests[1] = requests[1].model_copy(update={"blake3": "0" * 64})
    with pytest.raises(Unavailable, match="was sealed with the hash"):
        PinnedMirror(requests, exact=True, folder=tmp_path).answer(url("d3"))
