"""Skipped draws are invisible: each shot equals that of a run which draws every step."""

import pytest

from tests.support import IN_DOCKER, sampled
from tests.support.pages import cube_page
from worldseal.sandbox import isolation
from worldseal.sandbox.browser.site import Site
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.capture import capture
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.run import Runner
from worldseal.sandbox.shots import Shot, Shots

SETTINGS = Shots(width=160, height=90, horizon_s=2, pairs=0, at_s={"late": 1.9})


def three_page(setup="", each="", options="", draw="renderer.render(scene, camera);"):
    loop = f"frame++; cube.rotation.y += 0.06 * Math.random(); {each}\n{draw}"
    script = f"{setup}\nlet frame = 0; renderer.setAnimationLoop(() => {{ {loop} }});"
    return cube_page(script, options=options)


def composer(effect, setting="", wait_ms=0):
    return three_page(
        f"""const names = ["EffectComposer", "RenderPass", "{effect}"];
        const [Composer, Render, Effect] = await Promise.all(names.map((n) => addon(`postprocessing/${{n}}`)));
        const composer = new Composer(renderer);
        composer.addPass(new Render(scene, camera));
        composer.addPass(new Effect({setting}));
        if ({wait_ms}) await new Promise((resolve) => setTimeout(resolve, {wait_ms}));""",
        draw="composer.render();",
    )


def on_webgpu(page):
    library = "https://unpkg.com/three@0.170.0/build/three.webgpu.js"
    return page.replace('from "three"', f'from "{library}"').replace("WebGLR", "WebGPUR")


PAGES = {
    "shadows": three_page("renderer.shadowMap.enabled = true;"),
    "shadows drawn once": three_page(
        "renderer.shadowMap.enabled = true;", "renderer.shadowMap.autoUpdate = frame < 2;"
    ),
    "shadows by hand": three_page(
        "renderer.shadowMap.enabled = true; renderer.shadowMap.autoUpdate = false;",
        "renderer.shadowMap.needsUpdate = frame % 17 === 1;",
    ),
    "shadows by hand, for one light": three_page(
        "renderer.shadowMap.enabled = true; lamp.shadow.autoUpdate = false;",
        "if (frame % 11 === 1) lamp.shadow.needsUpdate = true;",
    ),
    "shadows that stop late": three_page(
        "renderer.shadowMap.enabled = true;", "renderer.shadowMap.autoUpdate = frame < 80;"
    ),
    "shadows by hand, with WebGPURenderer": on_webgpu(
        three_page(
            "await renderer.init(); renderer.shadowMap.enabled = true; lamp.shadow.autoUpdate = false;",
            "if (frame % 11 === 1) lamp.shadow.needsUpdate = true;",
        )
    ),
    "post-processing, with WebGPURenderer": on_webgpu(
        three_page(
            """await renderer.init(); renderer.shadowMap.enabled = true;
            const post = new THREE.PostProcessing(renderer, THREE.pass(scene, camera));""",
            draw="post.render();",
        )
    ),
    "an environment map": three_page(
        """const Room = await addon("environments/RoomEnvironment");
        scene.environment = new THREE.PMREMGenerator(renderer).fromScene(new Room()).texture;"""
    ),
    "a render callback": three_page("cube.onBeforeRender = () => (cube.position.x += 0.01);"),
    "trails": three_page(
        "renderer.autoClearColor = false; floor.visible = false;",
        "cube.position.x = frame / 40 - 1.5;",
        "preserveDrawingBuffer: true",
    ),
    "every seventh frame": three_page(draw="if (frame % 7 === 0) renderer.render(scene, camera);"),
    "a read-back": three_page(
        "const gl = renderer.getContext(), pixel = new Uint8Array(4);",
        draw="""renderer.render(scene, camera);
        if (frame === 30) gl.readPixels(80, 10, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
        cube.position.y = pixel[0] / 255;""",
    ),
    "post-processing": composer("DotScreenPass"),
    "post-processing that feeds back": composer("AfterimagePass", 0.99),
    "feedback that begins late": composer("AfterimagePass", 0.99, 700),
    "raw WebGL": """<body style="margin:0"><canvas width=160 height=90></canvas><script>
        const gl = document.querySelector("canvas").getContext("webgl");
        gl.enable(gl.SCISSOR_TEST);
        setInterval(() => {
          gl.scissor(performance.now() / 20, 20, 30, 30);
          gl.clearColor(1, Math.random(), 0, 1);
          gl.clear(gl.COLOR_BUFFER_BIT);
        }, 40);</script>""",
}


@IN_DOCKER
@pytest.mark.parametrize("name", sampled(PAGES, "post-processing"))
def test_frames_equal_in_a_container_too(name, use_docker):
    use_docker()
    compare(BrowserSetup(isolation.choose("docker")), PAGES[name].encode())


@pytest.mark.parametrize(
    "name",
    sampled(
        PAGES,
        *("shadows drawn once", "trails", "every seventh frame"),
        *("a read-back", "feedback that begins late", "raw WebGL"),
    ),
)
def test_frames_equal_those_of_a_run_that_draws_every_step(name):
    compare(BrowserSetup(isolation.Bubblewrap()), PAGES[name].encode())


@pytest.mark.sweep
def test_only_the_last_request_for_shadows_before_a_shot_is_drawn(monkeypatch):
    runs, run = [], Runner.run

    def recorded(runner, shots, draw, **options):
        runs.append((set(draw), runner.shadows.needed_for({shot.step for shot in shots})))
        return run(runner, shots, draw, **options)

    monkeypatch.setattr(Runner, "run", recorded)
    compare(BrowserSetup(isolation.Bubblewrap()), PAGES["shadows by hand"].encode())
    *graded, _drawing_every_step = runs
    # The page asks every 17 steps, and is shot at steps 12, 60 and 114.
    assert [(draw, len(shaded)) for draw, shaded in graded] == [(set(), n) for n in (0, 2, 3)]


def compare(rig, source):
    evidence = capture(rig, source, "1", SETTINGS, Limits())
    assert not evidence.errors
    shots = [Shot(frame.name, SETTINGS.step_at(frame.time_s), ()) for frame in evidence.frames]
    runner = Runner(rig, Limits(), SETTINGS, Site(source, rig.mirror, 100), "1")
    every = runner.run(shots, range(SETTINGS.step_at(2)))
    assert len({frame.scene for frame in evidence.frames}) == 3
    for frame in evidence.frames:
        assert evidence.pictures[frame.scene] == every.taken[frame.name].pictures["scene"], (
            frame.name
        )
        assert frame.rerun in (None, frame.scene)
