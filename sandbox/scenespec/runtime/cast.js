// From a script to a three.js scene, and from postures to that scene's nodes.

/** @param {string} hex */
function levelsOf(hex) {
  return [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
}

/** @param {ScriptObject} object @returns {Actor} */
function createBody({ id, geometry, material, place, position, rotation, scale, aim, ...rest }) {
  let node = new THREE.Group();
  if (geometry) {
    const [solid, size] = primitive(geometry);
    const { roughness, metalness } = material;
    node = new THREE.Mesh(solid, new THREE.MeshStandardMaterial({ roughness, metalness }));
    node.userData = { size, teeth: geometry.teeth };
  }
  node.castShadow = rest.cast_shadow;
  node.receiveShadow = true;
  const first = {
    position: position.map((part, axis) => part + place[axis]),
    rotation,
    scale,
    color: levelsOf(material.color),
    opacity: material.opacity,
    intensity: material.emissive_intensity,
  };
  return { id, type: geometry?.type ?? "pivot", node, place, first, aim };
}

/** @param {Script["lights"][number]} light @returns {Actor} */
function createLamp({ id, type, intensity, color, position }) {
  const kinds = { ambient: THREE.AmbientLight, directional: THREE.DirectionalLight };
  const node = new (Reflect.get(kinds, type) ?? THREE.PointLight)();
  const [rotation, scale] = [Array(3).fill(0), Array(3).fill(1)];
  const first = { position, rotation, scale, color: levelsOf(color), opacity: 1, intensity };
  return { id, type, node, place: [0, 0, 0], first, aim: null };
}

/** @param {Script} script @returns {Cast} */
function createCast(script) {
  const scene = new THREE.Scene();
  scene.background = new THREE.Color(script.background);
  const bodies = script.objects.map(createBody);
  const lamps = script.lights.map(createLamp);
  const actors = new Map([...bodies, ...lamps].map((actor) => [actor.id, actor]));
  for (const [index, { parent }] of script.objects.entries()) {
    const holder = parent === null ? scene : actors.get(parent)?.node;
    holder.add(bodies[index].node);
  }
  for (const { node } of lamps) scene.add(node);

  const [eye, target] = [script.camera.position, script.camera.target].map(
    (point) => new THREE.Vector3(...point),
  );
  const distance = Math.max(0.01, eye.distanceTo(target));
  const camera = new THREE.PerspectiveCamera(script.camera.fov, 1, distance / 50, distance * 200);
  camera.position.copy(eye);
  camera.lookAt(target);

  const sun = lamps.find(({ type }) => type === "directional")?.node;
  if (sun) {
    // The shadow map covers what the camera sees around its target.
    const half = 2 * distance * Math.tan((script.camera.fov * Math.PI) / 360) + target.length();
    const far = 3 * half + sun.position.length() + 2000;
    const view = { left: -half, right: half, top: half, bottom: -half, near: -3 * half, far };
    Object.assign(sun.shadow.camera, view);
    sun.shadow.normalBias = half / 200;
    sun.castShadow = true;
  } else {
    const bulb = lamps.find(({ type }) => type === "point")?.node;
    if (bulb) [bulb.castShadow, bulb.shadow.normalBias] = [true, distance / 200];
  }
  return { scene, camera, bodies, lamps, actors };
}

/** @param {any} node @param {Posture} posture */
function dress(node, { position, rotation, scale, color, opacity, intensity }) {
  const { clamp, degToRad } = THREE.MathUtils;
  node.position.fromArray(position);
  node.rotation.set(...rotation.map(degToRad));
  node.scale.fromArray(scale);
  const { material } = node;
  const shares = color.map((level) => clamp(level / 255, 0, 1));
  (material ?? node).color?.setRGB(...shares, THREE.SRGBColorSpace);
  if (node.isLight) node.intensity = Math.max(0, intensity);
  if (!material) return;
  material.emissive.copy(material.color);
  material.emissiveIntensity = Math.max(0, intensity);
  material.opacity = clamp(opacity, 0, 1);
  material.visible = material.opacity > 0;
  const transparent = material.opacity < 1;
  if (material.transparent !== transparent) {
    Object.assign(material, { transparent, depthWrite: !transparent, needsUpdate: true });
  }
}

/** Puts every actor in its posture. @param {Cast} cast @param {Map<string, Posture>} postures */
function strike({ scene, bodies, actors }, postures) {
  for (const [id, posture] of postures) dress(actors.get(id)?.node, posture);
  scene.updateMatrixWorld();
  for (const { node, aim } of bodies) {
    if (aim === null) continue;
    const goal = actors.get(aim)?.node.getWorldPosition(new THREE.Vector3());
    const way = node.parent.worldToLocal(goal).sub(node.position);
    if (!(way.length() > 0 && way.length() < Infinity)) continue;
    node.quaternion.setFromUnitVectors(new THREE.Vector3(1, 0, 0), way.normalize());
    node.updateMatrixWorld();
  }
}
