"""CDN URLs, answered from real npm packages."""

import gzip
import os
import time

import pytest

from tests.support import QUICK, canvas_page, results, worldseal
from tests.support.invariants import tar_of
from worldseal.sandbox.mirror import Mirror, npm

CDNJS = "https://cdnjs.cloudflare.com/ajax/libs"
NOISE = "https://unpkg.com/simplex-noise@2.4.0/simplex-noise.js"
NEEDS_NOISE = canvas_page(
    "new SimplexNoise(); animate()", before=f'<script src="{NOISE}"></script>'
)


@pytest.mark.parametrize(
    ("url", "outcome", "package"),
    [
        ("https://unpkg.com/three@0.160.0/build/three.module.js", "served", "three@0.160.0"),
        ("http://cdn.jsdelivr.net/npm/three@0.128.0/build/three.js?v=2", "served", "three@0.128.0"),
        ("https://cdn.jsdelivr.net/npm/three@0.128", "served", "three@0.128.0"),
        ("https://ga.jspm.io/npm:three@0.160.0/build/three.module.js", "served", "three@0.160.0"),
        (f"{CDNJS}/three.js/r128/three.min.js", "served", "three@0.128.0"),
        (f"{CDNJS}/three.js/0.160.0/three.module.js", "served", "three@0.160.0"),
        (f"{CDNJS}/dat-gui/0.7.9/dat.gui.min.js", "served", "dat.gui@0.7.9"),
        (f"{CDNJS}/cannon.js/0.6.2/cannon.min.js", "served", "cannon@0.6.2"),
        (f"{CDNJS}/tween.js/18.6.4/tween.umd.js", "served", "@tweenjs/tween.js@18.6.4"),
        (
            f"{CDNJS}/three.js/r128/examples/js/controls/OrbitControls.js",
            "not-found",
            "three@0.128.0",
        ),
        ("https://cdn.jsdelivr.net/npm/three@0.160.0/src/Three.min.js", "served", "three@0.160.0"),
        ("https://unpkg.com/three@0.160.0/src/Three.min.js", "not-found", "three@0.160.0"),
        ("https://unpkg.com/three@0.160.0/%2e%2e/%2e%2e/etc/passwd", "not-found", "three@0.160.0"),
        ("https://unpkg.com/three@0.9999.0/build/three.js", "no-such-version", "three@0.9999.0"),
        (f"{CDNJS}/gl-matrix/2.8.1/gl-matrix-min.js", "served", "gl-matrix@2.8.1"),
        (f"{CDNJS}/gl-matrix/3.4.2/gl-matrix-min.js", "served", "gl-matrix@3.4.3"),
        (f"{CDNJS}/gsap/latest/TweenMax.min.js", "served", "gsap@1.20.3"),
        (f"{CDNJS}/stats.js/r17/Stats.min.js", "served", "stats.js@0.17.0"),
        (f"{CDNJS}/tween.js/16.3.5/Tween.min.js", "served", "tween.js@16.3.5"),
        (f"{CDNJS}/tween.js/18.6.4/Tween.min.js", "not-found", "@tweenjs/tween.js@18.6.4"),
        (f"{CDNJS}/cannon-es/0.20.0/cannon-es.js", "unlisted", "cannon-es on cdnjs"),
        (f"{CDNJS}/noisejs/2.1.0/perlin.js", "unlisted", "noisejs on cdnjs"),
        (f"{CDNJS}/lil-gui/0.19.1/lil-gui.umd.js", "unlisted", "lil-gui on cdnjs"),
        ("https://unpkg.com/left-pad@1.3.0", "unlisted", "left-pad"),
        ("https://unpkg.com.example.invalid/three@0.160.0/build/three.js", "refused", None),
        ("https://fonts.googleapis.com/css2?family=Inter", "refused", None),
    ],
)
def test_url(url, outcome, package):
    answer = Mirror().answer(url)
    assert (answer.outcome, answer.package) == (outcome, package)
    assert bool(answer.body) == (outcome == "served")


@pytest.mark.parametrize(
    ("home", "suffix"),
    [("esm.sh", ""), ("cdn.skypack.dev", ""), ("cdn.jsdelivr.net/npm", "/+esm")],
)
def test_module_cdns_give_one_copy_of_a_library(home, suffix, grade_page):
    page = (
        canvas_page()
        + f"""<script type="module">
        import * as THREE from "https://{home}/three@0.160.0{suffix}";
        import {{ OrbitControls }} from "https://{home}/three@0.160.0/examples/jsm/controls/OrbitControls.js{suffix}";
        import Noise from "https://{home}/simplex-noise@2.4.0{suffix}";
        import "https://unpkg.com/simplex-noise@2";
        new Noise().noise2D(0, 0);
        if (new OrbitControls(new THREE.Camera(), document.body).target instanceof THREE.Vector3) animate();
        </script>"""
    )
    trial = grade_page(page)
    assert trial.status == "accepted", trial.checks[0].actual


def test_module_cdns_convert_commonjs(grade_page):
    """Hooks work only if react-dom, converted, gets the page's own copy of react."""
    page = (
        canvas_page(before="<p hidden></p>")
        + """<script type="importmap">{"imports": {
          "react": "https://ga.jspm.io/npm:react@18.2.0/index.js"}}</script>
        <script type="module">
        import seedrandom from "https://esm.sh/v135/seedrandom@3.0.5";
        import { createElement, useEffect } from "react";
        import { createRoot } from "https://esm.sh/react-dom@18.2.0&external=react/client";
        const App = () => (useEffect(() => animate(), []), null);
        if (seedrandom("hello.")() === 0.9282578795792454) {
          createRoot(document.querySelector("p")).render(createElement(App));
        }
        </script>"""
    )
    trial = grade_page(page)
    assert trial.status == "accepted", trial.checks[0].actual


@pytest.mark.sweep
def test_conversion_repeats_rewrites_only_imports_and_blames_broken_code(tmp_path, monkeypatch):
    files = {
        "package.json": '{"dependencies": {"three": "^0.160.0"}}',
        "index.js": "export*from'three';import('./late');export const text = `import 'three'`",
        "late.js": "exports.late = require('three/addons/a.js')",
        "broken.js": "export const = 1",
    }
    packed = gzip.compress(tar_of({f"package/{n}": text.encode() for n, text in files.items()}))
    pack = npm.pack
    monkeypatch.setattr(npm, "pack", lambda n, v: packed if n == "alea" else pack(n, v))

    def converted(folder):
        mirror = Mirror(tmp_path / folder)
        urls = (
            f"https://esm.sh/alea@1.0.1/_file/-/{name}.js" for name in ("index", "late", "broken")
        )
        return [mirror.answer(url).body.decode() for url in urls]

    index, late, broken = converted("a")
    assert [index, late, broken] == converted("another/folder")
    assert 'from"https://esm.sh/three@%5E0.160.0"' in index and "import 'three'" in index
    assert "/_file/-/late.js" in index and "three@%5E0.160.0/addons/a.js" in late
    assert broken.startswith('throw new Error("broken.js cannot be an ES module')


def test_no_word_of_a_page_reaches_the_registry(tmp_path, monkeypatch):
    calls = []
    run = npm._run
    monkeypatch.setattr(
        npm, "_run", lambda words, folder: calls.append(words) or run(words, folder)
    )
    for url in ("https://unpkg.com/seed-4711", "https://unpkg.com/simplex-noise@0.4711.0/4711.js"):
        assert Mirror(tmp_path).answer(url).outcome != "served"
    assert calls
    assert "4711" not in str(calls)


@pytest.mark.sweep
def test_a_page_that_waits_for_slow_downloads_has_not_hung(grade_page, monkeypatch):
    """Together the waits are longer than the pack's `idle_s`, in every run."""
    answer = Mirror.answer
    monkeypatch.setattr(Mirror, "answer", lambda *asked: time.sleep(1.1) or answer(*asked))
    script = f"""for (let i = 0; i < 8; i++) {{
      const request = new XMLHttpRequest();
      request.open("GET", "{NOISE}?" + i, false);
      request.send();
    }}
    animate();"""
    trial = grade_page(canvas_page(script))
    assert trial.status == "accepted", trial.checks[0].actual


def test_evidence_is_reused_only_while_the_mirror_answers_alike(grade_page, monkeypatch):
    with monkeypatch.context() as wrong:
        wrong.setattr("worldseal.sandbox.mirror.mirror._locate", lambda *_: None)
        assert grade_page(NEEDS_NOISE, fresh=False).status == "rejected"
    first, second = (grade_page(NEEDS_NOISE, fresh=False) for _ in range(2))
    assert (first.status, first.attempts[0].reused) == ("accepted", None)
    assert second.attempts[0].reused == first.id


@pytest.mark.sweep
def test_offline_a_cold_cache_is_our_fault_and_a_warm_one_works(tmp_path, monkeypatch):
    pages = tmp_path / "pages"
    pages.mkdir()
    (pages / "good.html").write_text(NEEDS_NOISE)
    (pages / "bad.html").write_text(NEEDS_NOISE.replace("@2.4", "@99.0"))
    monkeypatch.setenv("WORLDSEAL_CACHE", str(tmp_path / "cache"))

    def grade_offline():
        with monkeypatch.context() as offline:
            offline.setenv("npm_config_registry", "http://127.0.0.1:9")
            offline.setenv("npm_config_cache", str(tmp_path / "npm"))
            done = worldseal("grade", pages, "--pack", QUICK, "--sandbox", "bubblewrap", "--json")
        rows = results(done).items()
        return done.returncode, {name: (r["status"], r["trials"][0]["fault"]) for name, r in rows}

    blocked = ("blocked", "infrastructure")
    assert grade_offline() == (3, {"good": blocked, "bad": blocked})
    assert "simplex-noise@2.4.0: cached" in worldseal("mirror", pages).stdout
    for listing in tmp_path.rglob("versions.json"):
        os.utime(listing, (0, 0))
    assert grade_offline() == (1, {"good": ("accepted", None), "bad": ("rejected", "submission")})
