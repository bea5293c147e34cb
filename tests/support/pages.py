"""Small WebGL pages, built from the few lines in which they differ."""

from tests.support import THREE


def webgl_page(each="", setup=""):
    """Raw WebGL: a square that crosses the canvas."""
    return f"""<body style="margin:0"><canvas width=960 height=540></canvas><script>
const gl = document.querySelector("canvas").getContext("webgl2");
gl.enable(gl.SCISSOR_TEST);
{setup}
requestAnimationFrame(function frame(ms) {{
  gl.scissor(ms / 9 % 900, 20, 60, 60); gl.clearColor(1, 0.5, 0, 1); gl.clear(gl.COLOR_BUFFER_BIT);
  {each};
  requestAnimationFrame(frame);
}});</script>"""


def cube_page(script, before="", options=""):
    """A three.js cube on a floor. `draw()` renders it, and `spin()` turns it for ever."""
    return f"""{THREE}<body style="margin:0">{before}<script type="module">
import * as THREE from "three";
const renderer = new THREE.WebGLRenderer({{ {options} }});
renderer.setSize(innerWidth, innerHeight);
document.body.append(renderer.domElement);
const camera = new THREE.PerspectiveCamera(50, innerWidth / innerHeight, 0.1, 50);
camera.position.set(0, 1, 4);
const cube = new THREE.Mesh(new THREE.BoxGeometry(), new THREE.MeshStandardMaterial());
const floor = new THREE.Mesh(new THREE.BoxGeometry(6, 0.1, 6), new THREE.MeshLambertMaterial());
const lamp = new THREE.DirectionalLight(0xffffff, 2);
floor.position.y = -0.8;
lamp.position.set(1, 3, 2);
cube.castShadow = lamp.castShadow = floor.receiveShadow = true;
const scene = new THREE.Scene().add(cube, floor, lamp);
const addon = async (path) => Object.values(await import(`three/addons/${{path}}.js`))[0];
const draw = () => renderer.render(scene, camera);
const spin = () => renderer.setAnimationLoop((ms) => {{ cube.rotation.y = ms / 999; draw(); }});
{script}
</script>"""


def framed(page, attributes=""):
    text = page.replace("&", "&amp;").replace('"', "&quot;")
    return f'<iframe {attributes} style="width:900px;height:500px" srcdoc="{text}"></iframe>'


def script(url, kind="text/javascript"):
    return f'<script type="{kind}" src="{url}"></script>'
