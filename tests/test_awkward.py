"""Pages that ask for what is not there, or wear the browser out."""

import json

import pytest

from tests.support import MOVING, QUICK, canvas_page, failed
from worldseal.grader import grade

WEBGPU = "navigator.gpu.requestAdapter().then((adapter) => %s)"


def webgl_page(each, setup=""):
    return f"""<body style="margin:0"><canvas width=960 height=540></canvas><script>
const gl = document.querySelector("canvas").getContext("webgl2");
gl.enable(gl.SCISSOR_TEST);
{setup}
requestAnimationFrame(function frame(ms) {{
  gl.scissor(ms / 9, 20, 60, 60); gl.clearColor(1, 0.5, 0, 1); gl.clear(gl.COLOR_BUFFER_BIT);
  {each};
  requestAnimationFrame(frame);
}});</script>"""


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
    "loses its context": (
        webgl_page("gl.getExtension('WEBGL_lose_context')?.loseContext()"),
        "not-blank",
    ),
    "leaks textures": (
        webgl_page(LEAK, "const texels = new Uint8Array(2 ** 24).fill(9);"),
        "loads",
    ),
    "never ends a shader": (
        webgl_page("gl.disable(gl.SCISSOR_TEST); gl.drawArrays(4, 0, 3)", ENDLESS_SHADER),
        "loads",
    ),
    "floods the console": (
        webgl_page("for (let i = 0; i < 500; i++) console.error(Math.random(), 'x'.repeat(9999))"),
        None,
    ),
    "opens windows and starts downloads": (
        webgl_page(
            "if (ms < 500) { open('about:blank'); link.click(); }",
            "const link = Object.assign(document.createElement('a'), { href: 'data:,x', download: 'x' });",
        ),
        None,
    ),
}


def grade_all(tmp_path, pages):
    for name, page in pages.items():
        (tmp_path / "pages").mkdir(exist_ok=True)
        (tmp_path / "pages" / f"{name}.html").write_text(page)
    grading = grade(tmp_path / "pages", pack=QUICK, sandbox="bubblewrap", jobs=1)
    return grading, {row.submission: row.trials[0] for row in grading.results}


def test_a_page_that_needs_webgpu_is_blocked_unless_it_falls_back(tmp_path):
    pages = {
        "needs": canvas_page(WEBGPU % "adapter.requestDevice()"),
        "falls-back": canvas_page(WEBGPU % "animate()"),
        "falls-back-and-throws": webgl_page("", WEBGPU % "oops()"),
    }
    _, trials = grade_all(tmp_path, pages)
    needs = trials["needs"]
    assert (needs.status, needs.fault) == ("blocked", "infrastructure")
    assert "unsupported" in needs.reason and "WebGPU" in needs.reason
    assert trials["falls-back"].status == "accepted"
    assert failed(trials["falls-back-and-throws"]) == {"loads"}


@pytest.mark.sweep
@pytest.mark.parametrize("name", WEARING)
def test_a_wearing_page_gets_a_verdict_and_leaves_the_next_unharmed(name, tmp_path):
    page, culprit = WEARING[name]
    grading, trials = grade_all(tmp_path, {"first": page, "next": MOVING})
    first = trials["first"]
    assert first.status == ("rejected" if culprit else "accepted"), first
    assert culprit is None or culprit in failed(first)
    evidence = grading.files.read(f"{first.folder}/evidence.json")
    assert len(evidence) < 50_000 and json.loads(evidence)
    assert trials["next"].status == "accepted"
