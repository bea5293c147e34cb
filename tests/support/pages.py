"""A small three.js page, built from the few lines in which its tests differ."""

from tests.support import THREE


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
