"""The survey reads the same land, and moves the same camera, however three.js draws it."""

import pytest

from tests.support import sampled
from worldseal.packs import load_pack
from worldseal.sandbox import isolation
from worldseal.sandbox.browser.site import Site
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.probes.island.motion import Sorter
from worldseal.sandbox.probes.island.runs import Reading
from worldseal.sandbox.probes.island.terrain import read_terrain
from worldseal.sandbox.run import Runner
from worldseal.sandbox.shots import ScheduledCall, Shot

SETTINGS = load_pack("island").task("island").shots.model_copy(update={"width": 160, "height": 90})

MESHES = """const put = (hex, size) => {
  const mesh = new THREE.Mesh(new THREE.BoxGeometry(...size), new THREE.MeshLambertMaterial({ color: hex }));
  scene.add(mesh);
  return (...at) => mesh.position.set(...at);
};"""
# One batch holds it all, with a copy that is hidden.
BATCH = """const batch = new THREE.BatchedMesh(200, 4800, 7200, new THREE.MeshLambertMaterial({ vertexColors: true }));
scene.add(batch);
let last;
const put = (hex, size) => {
  const geometry = new THREE.BoxGeometry(...size), { r, g, b } = new THREE.Color(batch.setColorAt ? 0xffffff : hex);
  geometry.setAttribute("color", new THREE.Float32BufferAttribute(Array(24).fill([r, g, b]).flat(), 3));
  const shape = batch.addGeometry(geometry), id = (last = batch.addInstance?.(shape) ?? shape);
  batch.setColorAt?.(id, new THREE.Color(hex));
  return (...at) => batch.setMatrixAt(id, new THREE.Matrix4().setPosition(...at));
};
put(0xff0000, [9, 30, 9])(0, 0, 0);
batch.setVisibleAt(last, false);"""
SHADER_PLACED = """const put = () => () => {};
const geometry = new THREE.InstancedBufferGeometry().copy(new THREE.BoxGeometry());
geometry.setAttribute("place", new THREE.InstancedBufferAttribute(new Float32Array(300), 3));
geometry.instanceCount = 100;
scene.add(new THREE.Mesh(geometry, new THREE.MeshLambertMaterial()));"""


def page(build, put=MESHES, renderer="WebGLRenderer", draw="renderer.render(scene, camera)"):
    """Steps of green land with a gold half, and a white flake that falls on them."""
    library = f"https://unpkg.com/three@{build}"
    return f"""<body style="margin:0"><script type="module">
import * as THREE from "{library}";
const renderer = new THREE.{renderer}(), scene = new THREE.Scene();
renderer.setSize(innerWidth, innerHeight);
document.body.append(renderer.domElement);
await renderer.init?.();
const camera = new THREE.PerspectiveCamera(50, 16 / 9, 1, 99);
camera.position.set(0, 3, 20);
scene.add(new THREE.AmbientLight(0xffffff));
{put}
for (let x = -5; x < 5; x++) for (let z = -5; z < 5; z++) {{
  put(x < 0 ? 0x6fb646 : 0xe3c06a, [1, 3, 1])(x, z < 0 ? 1 : 0, z);
}}
const flake = put(0xffffff, [0.1, 0.1, 0.1]);
let post;
requestAnimationFrame(function frame(ms) {{ flake(0, 7 - ms / 500, 2); {draw}; requestAnimationFrame(frame); }});
</script>"""


POST = "(post ??= new THREE.PostProcessing(renderer, THREE.pass(scene, camera))).render()"
WAYS = {
    "meshes": page("0.160.0/build/three.module.js"),
    "r87": page("0.87.1/build/three.module.js"),
    "r100": page("0.100.0/build/three.module.js"),
    "r120": page("0.120.0/build/three.module.js"),
    "a batch in r160": page("0.160.0/build/three.module.js", BATCH),
    "a batch in r167": page("0.167.0/build/three.module.js", BATCH),
    "a batch in r170": page("0.170.0/build/three.module.js", BATCH),
    "a batch in r188": page("0.188.0/build/three.module.js", BATCH),
    "WebGPURenderer in r170": page("0.170.0/build/three.webgpu.js", renderer="WebGPURenderer"),
    "WebGPURenderer in r188": page("0.188.0/build/three.webgpu.js", renderer="WebGPURenderer"),
    "renderAsync": page(
        "0.170.0/build/three.webgpu.js",
        renderer="WebGPURenderer",
        draw="renderer.renderAsync(scene, camera)",
    ),
    "post-processing": page("0.170.0/build/three.webgpu.js", renderer="WebGPURenderer", draw=POST),
}
CALLS = [
    ScheduledCall(10, "island.survey.mark"),
    ScheduledCall(10, "island.movers.mark"),
    SURVEY := ScheduledCall(50, "island.survey.take", (64,)),
    ScheduledCall(50, "island.movers.mark"),
    MOVERS := ScheduledCall(56, "island.movers.take"),
]
# From within the page's own view, this camera sees nothing.
AWAY = {"world": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -50, 1]}
AWAY["projection"] = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, -1, 0, 0, -1, 0]


def survey(source):
    setup = BrowserSetup(isolation.Bubblewrap())
    runner = Runner(setup, Limits(), SETTINGS, Site(source.encode(), setup.mirror, 100), "1")
    shots = [Shot("away", 57, (), staging={"camera": AWAY}), Shot("own", 58, ())]
    run = runner.run(shots, (), calls=CALLS)
    assert not run.errors
    return run


@pytest.mark.parametrize(
    "way", sampled(WAYS, "r100", "a batch in r160", "a batch in r170", "post-processing")
)
def test_the_land_and_what_moves_over_it_are_read(way):
    run = survey(WAYS[way])
    terrain = read_terrain(Reading(**run.answers[SURVEY]), SETTINGS.atlas)
    layers = terrain.layers
    land = layers.select("land")
    for colour in ("green", "gold"):
        assert layers.select(f"ground:{colour}").sum() / land.sum() == pytest.approx(0.5, abs=0.03)
    assert float(layers.heights["height"][land].std()) * terrain.grid.unit == pytest.approx(
        0.5, abs=0.01
    )
    movers = Sorter(terrain, SETTINGS.atlas, 0.1).read(run.answers[MOVERS])
    assert (movers.shift * terrain.grid.unit).round(2).tolist() == [[0, -0.2, 0]]
    assert run.taken["away"].pictures["scene"] != run.taken["own"].pictures["scene"]
    assert run.taken["away"].camera_held


def test_land_that_only_a_shader_can_place_is_not_guessed_at():
    run = survey(page("0.160.0/build/three.module.js", SHADER_PLACED))
    assert run.answers[SURVEY] == {"problem": "unreadable"}
