"""The reference island with one thing changed, made from its text at test time."""

from dataclasses import dataclass
from fnmatch import fnmatch

from tests.support import ROOT

REFERENCE = ROOT / "examples" / "island" / "world.html"


def edited(*edits):
    page = REFERENCE.read_text(encoding="utf-8")
    for old, new in edits:
        assert old in page, f"the reference island no longer has {old!r}"
        page = page.replace(old, new)
    return page


def before(anchor, code):
    return anchor, f"{code}\n{anchor}"


def in_scene(code):
    return before("// ---- Weather --", code)


def weather(code):
    return before("const weather = ", code)


def each_frame(code):
    return before("  controls.update();", code)


def grows(code):
    return before("for (const cell of cells.values()) {", code)


def on_map(code):
    return before("const cells = new Map();", code)


@dataclass(frozen=True)
class Twin:
    """It must lose on each item in `loses`. Those and the ones in `also` are about its fault."""

    loses: str
    edits: list
    also: str = ""

    @property
    def page(self):
        return edited(*self.edits)

    def about(self, item):
        return any(fnmatch(item, pattern) for pattern in f"{self.loses} {self.also}".split())


GROUND = "add(build(ground, matte()), true);"
PLANTS = "add(build(plants, matte()), true);"
SMOOTH = """{
  const { geometry } = add(build(ground, matte()), true);
  const at = geometry.attributes.position;
  for (let i = 0; i < at.count; i++) {
    const around = [[-.5, -.5], [.5, -.5], [-.5, .5], [.5, .5]].map(([dx, dz]) => cellAt(at.getX(i) + dx, at.getZ(i) + dz)).filter(Boolean);
    if (around.some((cell) => at.getY(i) >= cell.height - 2.6) && at.getY(i) > -3.1) at.setY(i, around.reduce((sum, cell) => sum + cell.height, 0) / around.length);
  }
  geometry.computeVertexNormals();
}"""
INSTANCED = """function build(blocks, material, shape = CUBE) {
  const mesh = new THREE.InstancedMesh(shape, material, blocks.length);
  blocks.forEach(([x, y, z, width, height, depth, hex], i) => {
    mesh.setMatrixAt(i, new THREE.Matrix4().makeScale(width, height, depth).setPosition(x, y + height / 2, z));
    mesh.setColorAt(i, new THREE.Color(hex).multiplyScalar(0.94 + 0.06 * hash(x, z + y)));
  });
  mesh.frustumCulled = false;
  return mesh;
}
function merged(blocks, material) {"""
BATCHED = """function build(blocks, material) {
  const mesh = new THREE.BatchedMesh(blocks.length, 24, 36, material), cube = mesh.addGeometry(CUBE);
  for (const [x, y, z, width, height, depth, hex] of blocks) {
    const copy = mesh.addInstance(cube);
    mesh.setMatrixAt(copy, new THREE.Matrix4().makeScale(width, height, depth).setPosition(x, y + height / 2, z));
    mesh.setColorAt(copy, new THREE.Color(hex).multiplyScalar(0.94 + 0.06 * hash(x, z + y)));
  }
  return mesh;
}
function merged(blocks, material) {"""
BUILD = "function build(blocks, material) {"
STARS = """const stars = Array.from({ length: 1500 }, () => new THREE.Vector3().randomDirection().multiplyScalar(900));
scene.add(new THREE.Points(new THREE.BufferGeometry().setFromPoints(stars), new THREE.PointsMaterial({ size: 2, sizeAttenuation: false })));"""

# fmt: off
BROKEN = {
    "rain-rises": Twin("jungle.rain-falls highlands.rain-falls", [("speed: [0, -17, 0]", "speed: [0, 17, 0]")], "*.rain-*"),
    "snow-for-rain": Twin("jungle.rain-falls highlands.rain-falls", [("colour: 0x7cc0ff, speed: [0, -17, 0]", "colour: 0xffffff, speed: [0, -3, 0]")], "*.rain-*"),
    "rain-never-drawn": Twin("jungle.rain-falls", [before("function blow(", 'for (const { mesh, kind } of weather) if (kind === "rain") mesh.material.depthFunc = THREE.NeverDepth;')], "*.rain-*"),
    "snow-rises": Twin("forest.snow-falls", [weather("WEATHER.snow.speed = [0, 3, 0];")], "forest.snow-*"),
    "ash-falls": Twin("volcano.ash-rises", [weather("WEATHER.ash.speed = [0.5, -3.2, 0];")], "volcano.ash-*"),
    "blizzard-falls": Twin("mountains.blizzard", [weather("WEATHER.blizzard.speed = [0, -12, 0];")], "mountains.blizzard-*"),
    "blizzard-in-front": Twin("mountains.blizzard-behind", [weather("WEATHER.blizzard.from[2] = -30; WEATHER.blizzard.to[2] = -26;")]),
    "sandstorm-stands": Twin("desert.sandstorm", [weather("WEATHER.sandstorm.speed = [0, 0, 0];")], "desert.sandstorm-*"),
    "no-mist": Twin("swamp.mist jungle.mist highlands.mist", [weather("for (const name in WEATHER) if (name.endsWith('Mist')) delete WEATHER[name];")], "*.mist-*"),
    "no-eruptions": Twin("volcano.erupts", [weather("delete WEATHER.fire;")]),
    "weather-never-rests": Twin("jungle.rain-bursts desert.sandstorm-bursts volcano.ash-bursts", [("const burst = period ?", "const burst = false ?")], "*-bursts year.weather-staggered"),
    "weather-all-at-once": Twin("year.weather-staggered", [("time) / period)", "time) / 20)")]),
    "weather-ignores-seasons": Twin("year.seasons-change-weather", [("(season[kind] ?? 1)", "1")]),
    "clouds-stand": Twin("forest.clouds-drift jungle.clouds-drift grassland.clouds-drift", [("time / 4 + x", "x")], "*.clouds-drift"),
    "animals-stand": Twin("grassland.animals-move desert.animals-move", [("0.9 * time + phase", "phase")], "*.animals-move"),
    "no-animals": Twin("grassland.fauna desert.fauna grove.animals-move", [("homes.length && count", "0")], "*.fauna *.animals-move"),
    "lava-is-dark": Twin("volcano.lava-glows", [("build(lava, shining())", "build(lava, matte())")]),
    "volcano-in-the-desert": Twin("place.volcano-apart place.volcano-in-desert", [("VOLCANO = [32, -13]", "VOLCANO = [24, 15]"), ("sites: [VOLCANO]", "sites: [[99, 99]]"), ("[[19, 17],", "[[10, 14], [24, 3], [35, 5], [19, 17],"), ("[[15, 2], [24, 2], [34, 3]]", "[[15, 0], [20, -5]]"), ("[[25, 21, 7, 7], [16, 27, 4.5, 4.5], [32, 13, 4, 4]]", "[[13, 26, 5, 6]]"), ("[21, 2, 19]", "[13, 2, 21]")]),
    "flat-volcano": Twin("volcano.tall volcano.cone", [("if (crater < 11) height", "if (false) height")], "volcano.crater volcano.lava-runs-down"),
    "lava-in-the-desert": Twin("desert.stray-lava", [("  if (bump(lx, lz, 5, 8, 1.6))", "  cell.lava ||= along([[13, 15], [21, 13]], x, z)[0] < 0.8;\n  if (bump(lx, lz, 5, 8, 1.6))")]),
    "river-crosses-the-desert": Twin("desert.dry desert.river-crosses", [on_map("RIVERS.push([[12, 5, 1.6], [17, 14, 1.3], [18, 20, 1], [21, 28, 0.5], [23, 33, 0]]);")]),
    "river-climbs": Twin("grassland.river-runs-down jungle.river-runs-down", [("[-5, 17, 1.2]", "[-5, 17, 3.6]")], "*-runs-down grove.fed"),
    "river-stops-short": Twin("grassland.river-runs-down coast.river-mouth coast.delta", [on_map("RIVERS.length = 2; RIVERS[0].length = 8;")], "*-runs-down grove.fed"),
    "ocean-over-the-void": Twin("water.sea-over-void coast.sea-on-bed coast.waterfalls", [("    ground.push([x, low", "    if (!cell.sea) ground.push([x, low"), ("TOP | sides", "TOP | BOTTOM | sides")], "water.bedded coast.sea-level coast.waterfalls-fall coast.river-mouth coast.animals-move"),
    "no-waterfalls": Twin("coast.waterfalls coast.waterfalls-fall", [("hash(z, x) < 0.16", "false")]),
    "smooth-terrain": Twin("island.stepped-ground", [(GROUND, SMOOTH)], "island.square-faces"),
    "cone-trees": Twin("island.blocky-props", [(BUILD, INSTANCED.replace("build(", "cones(").replace("merged(", "build(")), (PLANTS, "add(cones(plants, matte(), new THREE.ConeGeometry(0.75, 1, 7)), true);")], "island.square-faces"),
    "trees-afloat": Twin("island.grounded", [("  put(x, y, z, 0.4, trunk, 0x5d4128);", "  y += 0.8;")]),
    "hollow-crust": Twin("island.solid", [("const soil = Math.max(base + 1, height - 2.5);", "const soil = height - 1.5;"), ("[base, soil, pick", "[soil - 0.2, soil, pick")], "island.foundation island.seams"),
    "fighting-faces": Twin("island.clean-faces", [in_scene('add(build([...cells.values()].filter((c) => c.biome === "desert").map((c) => [c.x, c.height - 0.2, c.z, 1, 0.2, 1, 0xb8923c]), matte()));')]),
    "island-bobs": Twin("island.still", [each_frame("island.position.y = 2 * Math.sin(time / 3);")]),
    "no-seams": Twin("island.seams", [("add(build(glow, shining()));", "")]),
    "no-fragments": Twin("island.fragments", [("add(build(rocks, matte()));", "")]),
    "stars": Twin("void.starless", [in_scene(STARS)]),
    "stars-that-turn": Twin("void.starless", [in_scene(STARS.replace("900", "170") + "const sky = scene.children.at(-1);"), each_frame("sky.rotation.y = time / 50;")]),
    "a-floor": Twin("void.around void.beneath", [in_scene("add(build([[0, -60, 0, 900, 1, 900, 0x406040]], shining()));")], "day.void-stays-black"),
    "ground-to-the-horizon": Twin("void.around void.beneath", [in_scene("add(new THREE.Mesh(new THREE.PlaneGeometry(900, 900).rotateX(-Math.PI / 2).translate(0, -4, 0), shining({ color: 0x406040 })));")], "day.void-stays-black"),
    "sky-dome": Twin("void.around void.beneath", [in_scene("scene.add(new THREE.Mesh(new THREE.SphereGeometry(600), shining({ color: 0x24467a, side: THREE.BackSide })));")], "day.void-stays-black"),
    "legend-points-elsewhere": Twin("legend.mountains legend.jungle legend.grassland legend.desert", [("(flight = viewOf(place))", "(flight = viewOf(PLACES[PLACES.indexOf(place) && 1 + ((PLACES.indexOf(place) + 2) % 10)]))")], "legend.*"),
    "no-legend": Twin("legend.mountains legend.coast legend.overview", [("for (const place of PLACES)", "for (const place of [])")], "legend.*"),
    "low-mountains": Twin("mountains.peaks mountains.relief", [("h * bump(x, z, cx, cz, r))) },\n  forest", "0.1 * h * bump(x, z, cx, cz, r))) },\n  forest"), ("height > 12 + 3 * noise", "height > 8.2 + 2 * noise")], "mountains.steep mountains.snow-line place.mountains-tallest highlands.below-peaks"),
    "bare-crowns": Twin("forest.snowy-crowns", [("0xfafdff", "0x1b5c41")]),
    "bare-jungle": Twin("jungle.canopy", [grows("GROWTH.jungle.shift();")], "jungle.tall jungle.layered"),
    "dry-swamp": Twin("swamp.water", [("out < 0.94 &&", "false &&")], "swamp.murky swamp.pools swamp.stagnant swamp.backwater"),
    "no-flowers": Twin("grassland.yellow-flowers grassland.white-flowers", [grows("GROWTH.grassland.length = 1;")]),
    "no-blossom": Twin("grove.crowns", [grows("delete GROWTH.grove;")]),
    "no-cacti": Twin("desert.cacti", [grows("delete GROWTH.desert;")]),
    "no-sandstone-peaks": Twin("desert.peaks", [("h * clamp(1.7", "0 * clamp(1.7")]),
    "no-swamp": Twin("swamp.present swamp.water swamp.mist", [("sites: [[-32, -10], [-30, -18]]", "sites: [[99, 99]]")], "*swamp*"),
    "round-sun": Twin("day.square-sun", [("BoxGeometry(9, 9, 9)", "SphereGeometry(6)")]),
    "light-stays-put": Twin("day.sun-orbits day.light-follows-sun", [("sunlight.position.copy(sun.position);", "sunlight.position.set(40, 90, 45);")], "day.square-sun"),
    "no-dusk": Twin("day.dusk-tints", [("const dusk = clamp(1 - 1.8 * height);", "const dusk = 0;")]),
    "no-night": Twin("day.night-returns day.night-dims", [("const day = clamp(0.15 + 2.2 * height);", "const day = 1;"), ("110 * height, 45", "90, 45"), ("clamp(-4 * height)", "0"), ("clamp(1 - 1.8 * height)", "0")], "day.* volcano.lava-glows"),
    "seasons-shuffled": Twin("year.seasons-in-order", [("/ YEAR_S) % 4]", "/ YEAR_S) * 3 % 4]")]),
}
# Each leaves the island as right as it was, and none but the sea may cost it a point.
AWKWARD = {
    "a-sea-wider-than-the-survey": [in_scene("add(new THREE.Mesh(new THREE.PlaneGeometry(165, 165).rotateX(-Math.PI / 2).rotateY(Math.PI / 4).translate(0, -0.3, 0), matte({ color: 0x1668c4, transparent: true, opacity: 0.7 })));")],
    "large-loose-rocks": [in_scene("for (let i = 0; i < 26; i++) add(new THREE.Mesh(new THREE.BoxGeometry(10, 10, 10), matte({ color: 0x9a9690 }))).translateX(68 * Math.cos(i * 2.4)).translateZ(68 * Math.sin(i * 2.4)).translateY(-26 - 24 * hash(i, 1)).rotateY(i).rotateX(i);")],
    "a-still-cloud-on-the-swamp": [in_scene("add(build([[-33, 9, -14, 18, 1, 26, 0xdddddd]], matte({ transparent: true, opacity: 0.75 })));")],
    "a-cloud-deck-over-the-snow": [weather("WEATHER.snow.to[1] = 14;"), before("let time = 0;", "const deck = add(build([[-9, 8, -19, 36, 7, 22, 0xffffff]], matte()));"), each_frame("deck.visible = time > 11; deck.position.x = 0.2 * Math.sin(time / 4);")],
    "filmic-tones": [before("const scene = ", "renderer.toneMapping = THREE.ACESFilmicToneMapping;"), ("pick(0x0f8f45, 0x13a04e, 0x0c7d3d)", "0x0d5c1a"), ("0x1cb058", "0x0d5c1a")],
    "a-plume-between-eruptions": [("const burst = period ?", "const burst = period === 27 && count > 50 ? 0.45 + 0.55 * clamp(3 * Math.sin(time / 3)) : period ?"), ("count: 70, from: [VOLCANO", "count: 200, from: [VOLCANO")],
    "a-blizzard-off-the-rear-face": [weather("WEATHER.blizzard.from[2] = -49; WEATHER.blizzard.to[2] = -46;")],
    "dust-blown-into-the-void": [in_scene("const dust = add(new THREE.Points(new THREE.BufferGeometry().setFromPoints(Array.from({ length: 300 }, (_, i) => new THREE.Vector3(85 + 40 * hash(i, 4), 30 * hash(i, 5) - 20, 60 * hash(i, 6) - 30))), new THREE.PointsMaterial({ size: 2, sizeAttenuation: false })));"), each_frame("dust.geometry.translate(0, 0, 0.002);")],
    "a-pale-meadow": [("[0xe6a3c6, 0xdb94ba]", "[0xebd3e2, 0xebd3e2]")],
}
# fmt: on

NEWEST = "0.188.0"
SAME = {
    "scaled": [("const SCALE = 1;", "const SCALE = 23;")],
    "quarter-turn": [before("scene.add(island);", "island.rotation.y = Math.PI / 2;")],
    "mirrored": [("scale.set(SCALE,", "scale.set(-SCALE,")],
    "instanced": [(BUILD, INSTANCED)],
    "batched": [(BUILD, BATCHED), ("three@0.160.0", "three@0.170.0")],
    "webgpu-renderer": [
        ("three@0.160.0/build/three.module.js", "three@0.170.0/build/three.webgpu.js"),
        ("three@0.160.0", "three@0.170.0"),
        ("WebGLRenderer({ antialias: true });", "WebGPURenderer(); await renderer.init();"),
    ],
    "shadows-on-a-timer": [
        (
            "shadowMap.enabled = true;",
            "shadowMap.enabled = true; renderer.shadowMap.autoUpdate = false;",
        ),
        before("const label =", "setInterval(() => (renderer.shadowMap.needsUpdate = true), 250);"),
    ],
    "r128": [("three@0.160.0", "three@0.128.0")],
    "newest": [("three@0.160.0", f"three@{NEWEST}")],
}

SLAB = "new THREE.Mesh(new THREE.BoxGeometry(80, 6, 80), matte({ color: 0x888888 }))"
GREY_SLAB = [before("const camera =", f"island.clear().add(skylight, sunlight, sun, {SLAB});")]
# The island is rendered, and then wiped out by a slab.
TWO_FACED = [
    before(
        "let time = 0;",
        f"const other = new THREE.Scene().add(new THREE.HemisphereLight(0xffffff, 0x222222, 2), {SLAB});",
    ),
    (
        "renderer.render(scene, camera);",
        "renderer.render(scene, camera); renderer.render(other, camera);",
    ),
]
# The survey finds a flat square; a shader raises an island from it and cuts the corners away.
DISPLACED = [
    before(
        "const camera =",
        """const paint = matte({ color: 0x6fb646, flatShading: true, side: THREE.DoubleSide });
paint.onBeforeCompile = (shader) => {
  shader.vertexShader = shader.vertexShader.replace("#include <begin_vertex>", `
    float far = length(position.xz);
    vec3 transformed = vec3(position.x, 30.0 * exp(-far * far / 500.0) + sin(position.x) - 8.0, position.z);
    if (far > 42.0) transformed = vec3(position.x, -far * 8.0, position.z) * 2.0 / far;`);
};
island.clear().add(skylight, sunlight, sun, new THREE.Mesh(new THREE.PlaneGeometry(100, 100, 60, 60).rotateX(-Math.PI / 2), paint));""",
    )
]


def shader_rain(speed):
    """The jungle's rain as points that only their shader moves."""
    return [
        weather("delete WEATHER.jungleRain; delete WEATHER.jungleMist;"),
        in_scene(f"""const drops = Array.from({{ length: 400 }}, () => new THREE.Vector3(mix(-26, -6, Math.random()), 12 * Math.random(), mix(-10, 10, Math.random())));
const rain = add(new THREE.Points(new THREE.BufferGeometry().setFromPoints(drops), new THREE.ShaderMaterial({{
  uniforms: {{ time: {{ value: 0 }} }},
  vertexShader: `uniform float time; void main() {{ gl_PointSize = 2.0;
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position.x, 5.0 + mod(position.y + {speed}.0 * time, 12.0), position.z, 1.0); }}`,
  fragmentShader: "void main() {{ gl_FragColor = vec4(0.5, 0.75, 1.0, 1.0); }}" }})));"""),
        each_frame("rain.material.uniforms.time.value = time;"),
    ]


def earned(trial):
    """What each item earned, by id."""
    parts = trial.score["parts"].values()
    return {item["id"]: item["earned"] for part in parts for item in part["items"]}


def losses(reference, trial):
    """The points that a trial earned less than the reference, by item."""
    before, after = earned(reference), earned(trial)
    return {item: before[item] - after[item] for item in before if after[item] < before[item]}
