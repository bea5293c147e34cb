"""Pages of the kinds that trip up tools which capture WebGL, each beside its right verdict."""

import json
from dataclasses import dataclass

from tests.support import MOVING, STILL, canvas_page
from tests.support.pages import cube_page, framed, script, webgl_page


@dataclass(frozen=True)
class Case:
    """A page, the required checks that it fails, and words that the first of them says."""

    page: str
    fails: tuple[str, ...] = ()
    says: str = ""


def dead(page):
    return Case(page, ("moves",))


def stopped(page, says):
    return Case(page, ("loads", "not-blank", "moves", "repeatable"), says)


def quoted(page):
    """A page as a string within another's script."""
    return json.dumps(page).replace("</", "<\\/")


def in_worker(code, hand_over="transferControlToOffscreen()"):
    return f"""<body style="margin:0"><canvas width=960 height=540></canvas><script>
const source = new Blob([{json.dumps(code)}], {{ type: "text/javascript" }});
const worker = new Worker(URL.createObjectURL(source), {{ type: "module" }});
const canvas = document.querySelector("canvas").{hand_over};
worker.onmessage = ({{ data }}) => canvas.transferFromImageBitmap(data);
if (canvas instanceof OffscreenCanvas) worker.postMessage(canvas, [canvas]);</script>"""


CDNJS = "https://cdnjs.cloudflare.com/ajax/libs"
LIBRARY = "https://unpkg.com/three@0.160.0"
CONTROLS = f"{LIBRARY}/examples/js/controls/OrbitControls.js"
TILE = """const tile = Object.assign(document.createElement("canvas"), { width: 8, height: 8 });
tile.getContext("2d").fillStyle = "#f40"; tile.getContext("2d").fillRect(0, 0, 8, 5);"""
STILL_CUBE = cube_page("renderer.setAnimationLoop(draw)")
COVER = '<div id=cover style="position:fixed;inset:0;background:#333;%s">Loading</div>'
LAYER = '<canvas id=layer width=%d height=%d style="position:fixed;top:0;left:0"></canvas>'
FRAMES = "<style>@keyframes k { %s }</style>"
THREE_IN_A_WORKER = f"""import * as THREE from "{LIBRARY}/build/three.module.js";
function start(canvas, done = () => {{}}) {{
  const renderer = new THREE.WebGLRenderer({{ canvas }}), camera = new THREE.PerspectiveCamera();
  const cube = new THREE.Mesh(new THREE.BoxGeometry(), new THREE.MeshNormalMaterial());
  const scene = new THREE.Scene().add(cube);
  cube.position.set(Math.random() - 0.5, 0, -3);
  requestAnimationFrame(function frame(ms) {{
    cube.rotation.y = ms / 999; renderer.render(scene, camera); done(canvas); requestAnimationFrame(frame);
  }});
}}"""

ON_DEMAND = {
    "draws once": dead(cube_page("draw()")),
    "draws when its controls change": dead(
        cube_page("""const controls = new (await addon("controls/OrbitControls"))(camera, renderer.domElement);
        controls.addEventListener("change", draw); addEventListener("resize", draw); draw();""")
    ),
    "draws once, late": dead(cube_page("setTimeout(draw, 2400)")),
    "draws again when its texture has loaded": dead(
        cube_page(f"""{TILE} draw();
        cube.material.map = new THREE.TextureLoader().load(tile.toDataURL(), draw);""")
    ),
}

WAITING = {
    "awaits a timer": Case(cube_page("await new Promise((go) => setTimeout(go, 1500)); spin()")),
    "awaits a frame": Case(cube_page("await new Promise(requestAnimationFrame); spin()")),
    "awaits an image's decoding": Case(
        cube_page(f"""{TILE} const image = Object.assign(new Image(), {{ src: tile.toDataURL() }});
        await image.decode(); cube.material.map = new THREE.CanvasTexture(image); spin();""")
    ),
    "awaits compileAsync": Case(cube_page("await renderer.compileAsync(scene, camera); spin()")),
    "moves by the frame's argument": Case(MOVING),
    "moves by setInterval": Case(
        cube_page("setInterval(() => { cube.rotation.y += 0.05; draw(); }, 45)")
    ),
    "moves by setAnimationLoop": Case(cube_page("spin()")),
    "moves by GSAP": Case(
        cube_page(
            "gsap.to(cube.rotation, { y: 6, duration: 5, repeat: -1, onUpdate: draw })",
            script(f"{CDNJS}/gsap/3.12.5/gsap.min.js"),
        )
    ),
    "moves by Anime.js 3": Case(
        cube_page(
            "anime({ targets: cube.rotation, y: 6, duration: 5000, loop: true, easing: 'linear', update: draw })",
            script(f"{CDNJS}/animejs/3.2.2/anime.min.js"),
        )
    ),
    "moves by Anime.js 4": Case(
        cube_page("""const { animate } = await import("https://cdn.jsdelivr.net/npm/animejs@4.0.2/+esm");
        animate(cube.rotation, { y: 6, duration: 5000, loop: true, onUpdate: draw });""")
    ),
}

ELSEWHERE = {
    "in an iframe": Case(framed(cube_page("spin()"))),
    "in a sandboxed iframe": Case(framed(MOVING, 'sandbox="allow-scripts"')),
    "three.js in a sandboxed iframe": Case(framed(cube_page("spin()"), 'sandbox="allow-scripts"')),
    "in an iframe from a blob": Case(
        f"""<iframe width=900 height=500></iframe><script>document.querySelector("iframe").src =
        URL.createObjectURL(new Blob([{quoted(webgl_page())}], {{ type: "text/html" }}))</script>"""
    ),
    "in an iframe from a data URL": Case(
        f"""<iframe width=900 height=500></iframe><script>document.querySelector("iframe").src =
        "data:text/html," + encodeURIComponent({quoted(webgl_page())})</script>"""
    ),
    "in an iframe that is written into": Case(
        f"""<iframe width=900 height=500></iframe><script>const inner = frames[0].document;
        inner.open(); inner.write({quoted(webgl_page())}); inner.close();</script>"""
    ),
    "in an iframe that is looked into before it loads": Case(
        f"{framed(webgl_page())}<script>frames[0].document.title</script>"
    ),
    "in an iframe that takes another's place": Case(
        f"""{framed(STILL)}<script>setTimeout(() =>
        (document.querySelector("iframe").srcdoc = {quoted(webgl_page())}), 500)</script>"""
    ),
    "beside an iframe that is removed": Case(
        canvas_page(
            'animate(); setTimeout(() => document.querySelector("iframe").remove(), 500)',
            framed(webgl_page()),
        )
    ),
    "in a closed shadow root": Case(
        canvas_page(
            'host.attachShadow({ mode: "closed" }).append(pen.canvas); animate()',
            "<div id=host></div>",
        )
    ),
    "in a declared shadow root": Case(
        canvas_page(
            "host.shadowRoot.append(pen.canvas); animate()",
            "<div id=host><template shadowrootmode=open></template></div>",
        )
    ),
    "in a worker": Case(
        in_worker("""onmessage = ({ data }) => { const pen = data.getContext("2d");
        requestAnimationFrame(function frame(ms) { pen.fillStyle = "#024"; pen.fillRect(0, 0, 960, 540);
        pen.fillStyle = "#fc0"; pen.fillRect(ms / 9 % 900, 200, 60, 60); requestAnimationFrame(frame); }); }""")
    ),
    "three.js in a worker": Case(
        in_worker(f"{THREE_IN_A_WORKER} onmessage = ({{ data }}) => start(data);")
    ),
    "in a worker that posts bitmaps": Case(
        in_worker(
            f"""{THREE_IN_A_WORKER} start(new OffscreenCanvas(240, 135), (canvas) => {{
            const bitmap = canvas.transferToImageBitmap(); postMessage(bitmap, [bitmap]); }});""",
            "getContext('bitmaprenderer')",
        )
    ),
    "raw WebGL": Case(webgl_page()),
    "four canvases, of which one moves": Case(
        """<body style="margin:0"><script>for (let n = 0; n < 4; n++) {
        const canvas = document.body.appendChild(document.createElement("canvas"));
        const gl = canvas.getContext("webgl");
        gl.enable(gl.SCISSOR_TEST);
        (function frame(ms) { gl.scissor(ms / 20 % 270, 20, 30, 30); gl.clearColor(1, 0, 0, 1);
          gl.clear(gl.COLOR_BUFFER_BIT); if (n === 3) requestAnimationFrame(frame); })(0); }</script>"""
    ),
    "a small scene over a painted backdrop": Case(
        STILL
        + LAYER % (300, 200)
        + """<script>const gl = layer.getContext("webgl"); gl.enable(gl.SCISSOR_TEST);
        setInterval(() => { gl.scissor(performance.now() / 20 % 270, 20, 30, 30);
          gl.clearColor(1, 0, 0, 1); gl.clear(gl.COLOR_BUFFER_BIT); }, 16);</script>"""
    ),
    "sprites and a score over a still scene": Case(
        STILL_CUBE
        + LAYER % (960, 540)
        + """<script>const pen = layer.getContext("2d"); pen.fillStyle = "#fc0";
        setInterval(() => { pen.reset(); pen.fillStyle = "#fc0"; pen.fillText("score", 9, 20);
          pen.arc(performance.now() / 9 % 900, 99, 30, 0, 7); pen.fill(); }, 16);</script>"""
    ),
}

MANNERS = {
    "a loading screen that fades": Case(
        cube_page(
            "spin(); setTimeout(() => (cover.style.opacity = 0), 900)",
            COVER % "transition:opacity 1.5s",
        )
    ),
    "a loading screen that fades by keyframes, and then starts it": Case(
        canvas_page(
            "cover.onanimationend = () => animate()",
            FRAMES % "to { opacity: 0; visibility: hidden }"
            + COVER % "animation:k 1s .5s forwards",
        )
    ),
    "an alert at the start": Case(canvas_page('alert("Drag to look"); confirm("?") && animate()')),
    "pointer lock": Case(
        cube_page("""const Controls = await addon("controls/PointerLockControls");
        new Controls(camera, document.body).lock(); spin();""")
    ),
    "audio": Case(
        canvas_page("""const audio = new AudioContext(), tone = audio.createOscillator();
        tone.connect(audio.destination); tone.start(); new Audio("https://example.invalid/a.mp3").play();
        audio.resume().then(() => setInterval(() => paint(100 * audio.currentTime), 30));""")
    ),
    "local storage": Case(
        canvas_page("""localStorage.visits = Number(localStorage.visits ?? 0) + 1;
        sessionStorage.a = document.cookie = "a=1"; animate(`hsl(${localStorage.visits * 99} 90% 50%)`);""")
    ),
}

CHANCE = {
    "seeded from crypto": Case(
        canvas_page("animate(`hsl(${crypto.getRandomValues(new Uint16Array(1))[0]} 90% 50%)`)")
    ),
    "seeded from the date": Case(canvas_page("animate(`hsl(${new Date() % 360} 90% 50%)`)")),
    "races two loads": Case(
        canvas_page(f"""const load = (file, colour) => fetch("{LIBRARY}/" + file).then((r) => r.text()).then(() => colour);
        Promise.race([load("build/three.js", "red"), load("package.json", "lime")]).then(animate);""")
    ),
}

DEAD = {
    "a spinner over a dead canvas": dead(
        STILL
        + FRAMES % "to { rotate: 1turn; background: red }"
        + """<p style="position:fixed;top:99px;left:99px;padding:50px;transition:all 9s;
        visibility:visible!important;background:#fff;animation:k 3s infinite">Loading"""
    ),
    "ticking text over a dead canvas": dead(
        STILL_CUBE
        + """<h1 id=clock style="position:fixed;top:0;color:red"></h1>
        <script>setInterval(() => (clock.textContent = Date.now()), 50)</script>"""
    ),
    "a frame counter over a dead canvas": dead(
        STILL
        + LAYER % (80, 48)
        + """<script>const hud = layer.getContext("2d");
        setInterval(() => { hud.clearRect(0, 0, 80, 48); hud.fillText(Date.now() % 9973, 9, 20) }, 50)</script>"""
    ),
    "ticking text on a layer as large as a dead canvas": dead(
        STILL_CUBE
        + LAYER % (960, 540)
        + """<script>const hud = layer.getContext("2d");
        setInterval(() => { hud.reset(); hud.fillRect(0, 0, 200, 40); hud.fillStyle = "#fff";
          hud.fillText(Date.now(), 9, 20) }, 50)</script>"""
    ),
    "a dead canvas that fades in": dead(
        STILL + FRAMES % "from { opacity: 0 }" + "<style>canvas { animation: k 2s }</style>"
    ),
    "a dead canvas that CSS turns for ever": dead(
        STILL
        + FRAMES % "to { transform: rotate(1turn) scale(0.5) }"
        + "<style>canvas { animation: k 7s infinite linear }</style>"
    ),
    "a dead canvas in a page whose colours CSS shifts": dead(
        STILL
        + FRAMES % "to { filter: hue-rotate(1turn) }"
        + "<style>body { animation: k 7s infinite linear }</style>"
    ),
    "a dead canvas that a script slides": dead(
        canvas_page("""paint(100); pen.canvas.style.position = "relative";
        setInterval(() => (pen.canvas.style.left = `${performance.now() / 77}px`), 16);""")
    ),
    "a live canvas that CSS turns for ever": Case(
        MOVING
        + FRAMES % "to { transform: rotate(1turn) scale(0.5); opacity: 0.5 }"
        + "<style>canvas { animation: k 7s infinite linear }</style>"
    ),
}

UNLOADED = {
    "no import map": Case(
        f'<script type="module">import "three"</script>{MOVING}', ("loads",), '"three"'
    ),
    "an add-on with no import map": Case(
        f'<script type="module">import "{LIBRARY}/examples/jsm/controls/OrbitControls.js"</script>{MOVING}',
        ("loads",),
        "jsm/controls/OrbitControls.js",
    ),
    "examples/js after r147": Case(
        script(CONTROLS) + canvas_page("animate(); new OrbitControls()"), ("loads",), CONTROLS
    ),
}

ENDLESS_SHADER = """const program = gl.createProgram();
for (const [kind, body] of [
  [gl.VERTEX_SHADER, "void main() { gl_Position = vec4(gl_VertexID & 1, gl_VertexID >> 1, 0, 1) * vec4(4, 4, 0, 1) - vec4(1, 1, 0, 0); }"],
  [gl.FRAGMENT_SHADER, "out vec4 c; uniform float u; void main() { float x = gl_FragCoord.x; while (x > u) { for (int i = 0; i < 9999; i++) x = 2.0 + sin(x); } c = vec4(x); }"],
]) {
  const shader = gl.createShader(kind);
  gl.shaderSource(shader, "#version 300 es\\nprecision highp float;\\n" + body);
  gl.compileShader(shader); gl.attachShader(program, shader);
}
gl.linkProgram(program); gl.useProgram(program);"""
LEAK = """gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, 2048, 2048, 0, gl.RGBA, gl.UNSIGNED_BYTE, texels)"""

WEARING = {
    "loses its context": Case(
        webgl_page("gl.getExtension('WEBGL_lose_context')?.loseContext()"), ("not-blank", "moves")
    ),
    "loses its context and gets it back": Case(
        cube_page("""spin(); setTimeout(() => renderer.forceContextLoss(), 300);
        const lose = renderer.getContext().getExtension("WEBGL_lose_context");
        renderer.domElement.addEventListener("webglcontextlost", () => setTimeout(() => lose.restoreContext(), 50));
        renderer.domElement.addEventListener("webglcontextrestored", () => (cube.position.x = performance.now() / 999));""")
    ),
    "leaks textures": stopped(
        webgl_page(LEAK, "const texels = new Uint8Array(2 ** 24).fill(9);"),
        "MB of memory",
    ),
    "never ends a shader": stopped(
        webgl_page("gl.disable(gl.SCISSOR_TEST); gl.drawArrays(4, 0, 3)", ENDLESS_SHADER),
        "CPU time",
    ),
    "floods the console": Case(
        webgl_page("for (let i = 0; i < 500; i++) console.error(Math.random(), 'x'.repeat(9999))")
    ),
    "floods it with errors": Case(
        webgl_page("for (let i = 0; i < 200; i++) Promise.reject(Error(i + 'x'.repeat(9999)))"),
        ("loads",),
        "Error: 0xxx",
    ),
    "floods it with WebGL's warnings": Case(
        webgl_page("for (let i = 0; i < 500; i++) gl.enable(i)")
    ),
    "navigates away": Case(
        webgl_page("if (ms > 300) location.href = 'https://example.invalid/' + ms")
    ),
    "reloads itself": Case(webgl_page("", "location.reload(); history.back();")),
    "is sent away by its iframe": stopped(
        webgl_page()
        + framed(
            "<script>setTimeout(() => (top.location = 'about:blank'), 300)</script>",
            'sandbox="allow-scripts allow-top-navigation"',
        ),
        "replaced itself",
    ),
    "goes to a script's URL": stopped(
        webgl_page("if (ms > 300) location = 'javascript:String()'"), "replaced itself"
    ),
    "opens windows": Case(
        webgl_page(
            "if (ms < 500) { open('about:blank'); link.click(); }",
            "const link = Object.assign(document.createElement('a'), { href: 'https://example.invalid', target: '_blank' });",
        )
    ),
    "starts downloads": Case(
        webgl_page(
            "if (ms < 500) link.click()",
            "const link = Object.assign(document.createElement('a'), { href: URL.createObjectURL(new Blob(['x'.repeat(1e7)])), download: 'x' });",
        )
    ),
}

WITHOUT_WEBGPU = {
    "falls back from WebGPU": Case(
        canvas_page("navigator.gpu.requestAdapter().then((adapter) => adapter || animate())")
    ),
    "falls back from WebGPU, and throws": Case(
        webgl_page("", "navigator.gpu.requestAdapter().then(() => oops())"), ("loads",), "oops"
    ),
    "three.js falls back from WebGPU": Case("""<body style="margin:0"><script type="module">
        import * as THREE from "https://unpkg.com/three@0.170.0/build/three.webgpu.js";
        const renderer = new THREE.WebGPURenderer(), camera = new THREE.PerspectiveCamera();
        renderer.setSize(innerWidth, innerHeight); document.body.append(renderer.domElement);
        const cube = new THREE.Mesh(new THREE.BoxGeometry(), new THREE.MeshNormalMaterial());
        const scene = new THREE.Scene().add(cube); cube.position.z = -3;
        renderer.setAnimationLoop((ms = 0) => { cube.rotation.y = ms / 999; renderer.render(scene, camera); });
        </script>"""),
}

CASES = ON_DEMAND | WAITING | ELSEWHERE | MANNERS | CHANCE | DEAD | UNLOADED | WITHOUT_WEBGPU
