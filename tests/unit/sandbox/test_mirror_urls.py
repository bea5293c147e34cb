"""Which file of which package a URL means, and what a page's source says of its scripts."""

import pytest

from worldseal.packs import PackError, load_pack, new_pack, pack_from_files
from worldseal.sandbox.browser import markup
from worldseal.sandbox.mirror import own_hosts, urls
from worldseal.sandbox.mirror.libraries import CDNJS, LISTED

HASH = "sha256-" + "A" * 43 + "="


@pytest.mark.parametrize(
    ("url", "means"),
    [
        ("esm.sh/v135/three@0.160.0", "three@0.160.0/"),
        ("esm.sh/v135/three@0.160.0/es2022/three.mjs", "three@0.160.0/"),
        ("esm.sh/stable/react@18/es2022/jsx-runtime.js", "react@18/jsx-runtime"),
        ("esm.sh/*@react-three/fiber@8", "@react-three/fiber@8/ *"),
        ("esm.sh/three@0.160.0&external=three/addons/a.js", "three@0.160.0/addons/a.js three"),
        ("esm.sh/leva?external=react,zustand&deps=three@0.1", "leva@latest/ three@0.1 react zustand"),
        ("cdn.skypack.dev/pin/three@v0.128.0-yxzUDzRMiJzDoLZEbK8r/mode=imports/optimized/three.js", "three@0.128.0/"),
        ("cdn.jsdelivr.net/npm/d3@7/+esm", "d3@7/"),
        ("ga.jspm.io/npm:react@18.2.0/dev.index.js", "react@18.2.0/index.js *"),
        ("cdn.babylonjs.com/babylon.js", "babylonjs@9.28.0/babylon.js"),
        ("cdn.babylonjs.com/v7.54.3/gui/babylon.gui.js", "babylonjs-gui@7.54.3/babylon.gui.js"),
        ("aframe.io/releases/1.5.0/aframe.min.js", "aframe@1.5.0/dist/aframe.min.js"),
        ("cdn.plot.ly/plotly-latest.min.js", "plotly.js-dist-min@1.58.5/plotly.min.js"),
        ("cdn.jsdelivr.net/gh/mrdoob/three.js@r128/build/three.js", "three@0.128.0/build/three.js"),
        ("threejs.org/examples/textures/crate.gif", None),
        ("cdn.babylonjs.com.example.invalid/babylon.js", None),
    ],
)  # fmt: skip
def test_url(url, means):
    found = [
        " ".join([f"{a.name}@{a.spec}/{a.path}", *a.pins, *a.externals])
        for a in urls.parse(f"https://{url}")
    ]
    assert next(iter(found), None) == means


def test_every_host_leads_to_a_listed_package():
    on_cdnjs = {source.package or name for name, sources in CDNJS.items() for source in sources}
    on_own_hosts = {rule.package for rules in own_hosts.HOSTS.values() for rule in rules}
    assert on_cdnjs | on_own_hosts <= LISTED


@pytest.mark.parametrize("name", ["basic", "island"])
def test_a_prompt_lists_every_host_and_library(name):
    pack = load_pack(name)
    words = pack.pose(pack.manifest.tasks[0].id).prompt.replace(",", " ").split()
    assert {*LISTED, *urls.CDNS, *own_hosts.HOSTS} <= {word.rstrip(".") for word in words}


def test_a_packs_libraries_reach_its_tasks_its_prompt_and_its_seal(tmp_path):
    new_pack(tmp_path)
    manifest = (tmp_path / "pack.toml").read_text()
    (tmp_path / "pack.toml").write_text(f'libraries = ["@turf/turf"]\n{manifest}')
    pack = pack_from_files(load_pack(tmp_path).files)
    posed = pack.pose(pack.manifest.tasks[0].id)
    assert posed.task.shots.libraries == ("@turf/turf",)
    assert "@turf/turf" in posed.prompt
    (tmp_path / "pack.toml").write_text(f'libraries = ["--registry=x"]\n{manifest}')
    with pytest.raises(PackError, match=r"libraries\.0"):
        load_pack(tmp_path)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("<script>a()</script>\n<SCRIPT type=module>\nconst b = [", 2),
        ('<p>\n\n<script src="https://unp', 3),
        ("<script>a()</script>\n<p>cut off in the text", None),
        ("<!-- <script> --><textarea><script></textarea><script-list>", None),
        ("<script>write('<script>')</script>", None),
    ],
)
def test_a_script_that_is_cut_off(text, line):
    assert markup.cut_off_script(text) == line


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("page", "switched_off"),
    [
        (f'<script integrity="{HASH}" src="//ours"></script>', True),
        (f'<link href="https://ours" integrity="{HASH}">', True),
        (f'<script type=importmap>{{"integrity": {{"https://ours": "{HASH}"}}}}</script>', True),
        (f'<script src="https://real" integrity="{HASH}"></script><script src="//ours">', False),
        ('<script src="https://ours" integrity="sha256-short"></script>', False),
        (f"<meta content=\"script-src '{HASH}'\"><script src='https://ours'></script>", False),
    ],
)
def test_only_a_hash_that_may_be_right_is_switched_off(page, switched_off, encoding):
    served = markup.without_hashes(page.encode(encoding), lambda url: url.endswith("ours"))
    assert served.decode(encoding) == (page.replace("sha256", "off256") if switched_off else page)
