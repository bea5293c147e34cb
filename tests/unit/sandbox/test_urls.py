"""Which file of which package a CDN's URL names."""

from urllib.parse import quote

from hypothesis import given, settings
from hypothesis import strategies as st

from worldseal.sandbox.mirror import urls

seeded = settings(derandomize=True, database=None, deadline=None)

HOMES = st.sampled_from(
    ["unpkg.com/", "esm.sh/", "cdn.jsdelivr.net/npm/", "cdn.skypack.dev/", "ga.jspm.io/npm:"]
)
NAMES = st.sampled_from(["three", "dat.gui", "@tweenjs/tween.js", "left-pad"])
VERSIONS = st.sampled_from(["", "0.160.0", "^1.2", ">=1 <2", "next"])
PATHS = st.text().map(lambda text: f"build/{text}.js")


@seeded
@given(HOMES, NAMES, VERSIONS, PATHS, st.sampled_from(["", "?v=2", "#top"]))
def test_a_url_gives_back_the_package_version_and_path_in_it(home, name, version, path, rest):
    package = f"{name}@{version}" if version else name
    (address, *_) = urls.parse(f"https://{home}{quote(f'{package}/{path}', safe='@/')}{rest}")
    assert (address.name, address.spec, address.path) == (name, version or "latest", path)


@seeded
@given(st.integers(1, 999), PATHS)
def test_a_revision_on_cdnjs_is_one_exact_version(revision, path):
    home = "https://cdnjs.cloudflare.com/ajax/libs"
    (address, *_) = urls.parse(f"{home}/three.js/r{revision}/{quote(path)}")
    assert (address.name, address.spec, address.path) == (
        "three",
        f"=0.{revision}.0",
        f"build/{path}",
    )


@seeded
@given(
    st.sampled_from(
        [
            "https://unpkg.com.a.invalid/",
            "https://unpkg.com@a.invalid/",
            "ftp://unpkg.com/",
            "https://[/",
        ]
    ),
    st.text(),
)
def test_no_text_makes_another_host_or_scheme_a_cdn(start, rest):
    assert urls.parse(f"{start}three@0.160.0/{rest}") == []
