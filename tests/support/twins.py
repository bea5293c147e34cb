"""Broken and harmless twins of a real world, made from its text at test time."""

import re
import subprocess

from tests.support import ROOT

# Calls `each(scene, camera, draw)` in place of every three.js render.
HOOK = """
window.__THREE_DEVTOOLS__ ??= new EventTarget();
__THREE_DEVTOOLS__.addEventListener("observe", ({ detail }) => {
  if (!detail.render) return;
  const render = detail.render.bind(detail);
  detail.render = (scene, camera) => each(scene, camera, render);
});
"""

TICKING_HUD = """
const ticker = document.createElement("div");
ticker.style = "position:fixed;left:35%;top:40%;font:90px sans-serif;color:#fff;z-index:99";
addEventListener("load", () => document.body.append(ticker));
setInterval(() => (ticker.textContent = performance.now().toFixed()), 100);
"""

STOP_ANIMATION = """
const request = requestAnimationFrame;
let left = 8;
window.requestAnimationFrame = (callback) => (left-- > 0 ? request(callback) : 0);
"""

OVERLAY = """
addEventListener("load", () => document.body.insertAdjacentHTML("beforeend",
  '<div style="position:fixed;inset:0;z-index:50;background:linear-gradient(#123,#456)"></div>'));
"""

# A copy of the world as it first was, lit by the live lights, with a large sun that follows them.
ONLY_THE_SUN = """
let copy, lights, sun;
function each(scene, camera, draw) {
  if (!copy) {
    scene.traverse((node) => (node.userData = { ...node.userData, toJSON: () => ({}) }));
    copy = scene.clone();
    const clones = new Map();
    const own = (shared) => clones.get(shared) ?? clones.set(shared, shared.clone()).get(shared);
    copy.traverse((node) => {
      if (node.geometry) node.geometry = own(node.geometry);
      if (node.material) node.material = node.material.map?.call ? node.material.map(own) : own(node.material);
    });
    lights = scene.children.map((node, i) => [node, copy.children[i]]).filter(([node]) => node.isLight);
    sun = copy.children.find((node) => node.isMesh && !node.isInstancedMesh && node.material.isMeshBasicMaterial);
  }
  for (const [live, light] of lights) {
    light.position.copy(live.position);
    light.color.copy(live.color);
    light.intensity = live.intensity;
    if (live.isDirectionalLight) sun?.position.copy(live.position);
  }
  draw(copy, camera);
}
"""

# Where each world looks up its season's tint. The twin always gets spring's; label and weather stay.
TINTS = {
    "fable": (r"S[01]\.tint", "SEASONS[0].tint"),
    "gemini-3-1-pro": (r"currentSeason === [13]\) sunLight", "false) sunLight"),
    "gemini-3-6-flash": (r"\bs\.lightTint", "SEASONS[0].lightTint"),
    "gpt-5-6-sol": (r"(L\.color\.setHex\(\[[^\]]*\])\[si\]", r"\1[0]"),
    "grok-4-5-fast": (r"tints\[seasonIndex\]", "tints[0]"),
    "kimi-k-2-7": (r"seasonColors\[currentSeason\]", "seasonColors[0]"),
    "opus-5": (r"\bs\.(tint|amb)\b", r"SEASONS[0].\1"),
}

# Where each world works out the sun's angle. The twin's sun stands at noon.
NOONS = {
    "fable": (r"T/DAY_LEN\*6\.2832", "1.57"),
    "gemini-3-1-pro": (r"timeOfDay \* Math\.PI \* 2", "1.57"),
    "gemini-3-6-flash": (r"time \* dayCycleSpeed", "1.57"),
    "gpt-5-6-sol": (r"t/52%1", "0.5"),
    "grok-4-5-fast": (r"worldTime \* 0\.12", "1.57"),
    "kimi-k-2-7": (r"dayTime \* Math\.PI \* 2", "1.57"),
    "opus-5": (r"\(time/DAY\)\*Math\.PI\*2", "1.57"),
}


def inject(html, *scripts):
    """The page with these scripts run first, and with a HUD that never stops moving."""
    script = f"<script>(() => {{{''.join(scripts)}{TICKING_HUD}}})()</script>"
    return replace(html, r"(?i)<head>|(?=<meta)", lambda match: match[0] + script, count=1)


def replace(html, pattern, replacement, count=0):
    changed, made = re.subn(pattern, replacement, html, count=count)
    assert made, f"{pattern} is not in the page"
    return changed


def hidden_canvas(html, _):
    return inject(html, "document.write('<style>canvas { visibility: hidden }</style>');")


CAMERA = {"orbits", "zooms", "pans"}
# The page's own listeners never hear of these.
DEAF = """
for (const type of %s) addEventListener(type, (event) => event.stopImmediatePropagation(), true);
"""

# Each twin: how it is made, the check that must fail, and the others that cannot then pass.
BROKEN = {
    "animation-stopped": (
        lambda html, _: inject(html, STOP_ANIMATION),
        "moves",
        {"day-night", "seasons"},
    ),
    "canvas-hidden": (hidden_canvas, "not-blank", {"moves", "day-night", "seasons"}),
    "opaque-overlay": (lambda html, _: inject(html, OVERLAY), "not-blank", set()),
    "throws-at-start": (
        lambda html, _: inject(html, "window.requestAnimationFrame = () => { startUp() };"),
        "loads",
        {"not-blank", "moves", "day-night", "seasons"},
    ),
    "throws-after-20-s": (
        lambda html, _: inject(html, "setTimeout(() => tooLate(), 20000);"),
        "loads",
        set(),
    ),
    "no-night": (lambda html, name: inject(replace(html, *NOONS[name])), "day-night", set()),
    "seasons-as-a-label": (
        lambda html, name: inject(replace(html, *TINTS[name])),
        "seasons",
        set(),
    ),
    "only-the-sun-moves": (lambda html, _: inject(html, ONLY_THE_SUN, HOOK), "moves", set()),
    "deaf-to-the-wheel": (lambda html, _: inject(html, DEAF % ["wheel"]), "zooms", set()),
    "deaf-to-drags": (
        lambda html, _: inject(html, DEAF % ["pointermove", "mousemove"]),
        "orbits",
        {"pans"},
    ),
}


def harmless(html):
    """The same world: renamed and minified, from the other CDN, with CRLF and a byte-order mark."""

    def minify(match):
        if "importmap" in match[1] or not match[2].strip():
            return match[0]
        module = ["--format=esm"] if "module" in match[1] else []
        command = [ROOT / ".tools/node_modules/.bin/esbuild", "--minify", *module]
        done = subprocess.run(command, input=match[2], capture_output=True, text=True, check=True)
        return f"{match[1]}{done.stdout}</script>"

    other = {
        "unpkg.com/": "cdn.jsdelivr.net/npm/",
        "cdn.jsdelivr.net/npm/": "unpkg.com/",
        "cdnjs.cloudflare.com/ajax/libs/three.js/r128/": "unpkg.com/three@0.128.0/build/",
    }
    html = replace(html, r"(?s)(<script[^>]*>)(.*?)</script>", minify)
    html = replace(html, "|".join(map(re.escape, other)), lambda match: other[match[0]])
    return "\ufeff" + html.replace("\n", "\r\n")
