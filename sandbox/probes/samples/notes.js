// The scout's notes on one instant: the lights, the camera, the season on screen and what moves.

probes.samples = (_realm, world) => ({ note: createNotes(world) });

/** @param {World} world */
function createNotes(world) {
  const MAX_LIGHTS = 24;
  const MAX_MATERIALS = 200;
  const MAX_TEXT_NODES = 3000;
  const SEASON = /\b(spring|summer|autumn|fall|winter)(?![a-z])/gi;
  /** @type {WeakMap<object, number>} */
  const states = new WeakMap();

  /** @param {any} node */
  function shown(node) {
    while (node?.visible) node = node.parent;
    return !node;
  }

  /** @param {any} light */
  function describe(light) {
    const [at, aim] = [light, light.target].map((node) => node?.matrixWorld.elements.slice(12, 15));
    return {
      kind: kindOfLight(light),
      offset: at.map(
        (/** @type {number} */ part, /** @type {number} */ i) => part - (aim?.[i] ?? 0),
      ),
      intensity: shown(light) ? light.intensity : 0,
      colour: [light.color.r, light.color.g, light.color.b],
    };
  }

  /** How many things changed since the last notes, and the materials' mean colour. */
  function measureActivity(/** @type {any} */ scene) {
    const materials = new Set();
    let activity = 0;
    scene.traverseVisible((/** @type {any} */ node) => {
      if (!node.geometry) return;
      const m = node.matrixWorld.elements;
      const versions =
        (node.geometry.attributes?.position?.version ?? 0) + (node.instanceMatrix?.version ?? 0);
      const state = m[0] + 3 * m[2] + 5 * m[5] + 7 * m[12] + 11 * m[13] + 13 * m[14] + versions;
      if (states.has(node) && states.get(node) !== state) activity++;
      states.set(node, state);
      if (node.material?.color?.isColor && materials.size < MAX_MATERIALS)
        materials.add(node.material);
    });
    const mean = (/** @type {string} */ channel) =>
      [...materials].reduce((sum, { color }) => sum + color[channel], 0) / (materials.size || 1);
    return { activity, paint: ["r", "g", "b"].map(mean) };
  }

  function seasonWords() {
    const words = [];
    for (const root of rootsOf(world)) {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
      for (let seen = 0; seen < MAX_TEXT_NODES && walker.nextNode(); seen++) {
        const { parentElement, nodeValue } = walker.currentNode;
        if (/^(script|style|title|option)$/.test(parentElement?.localName ?? "")) continue;
        const found = nodeValue?.match(SEASON);
        if (found && parentElement?.checkVisibility() !== false) words.push(...found);
      }
    }
    return words.slice(0, 12).map((word) => word.toLowerCase().replace("fall", "autumn"));
  }

  return () => {
    const { live, clock } = world;
    const notes = { step: clock.step, words: seasonWords() };
    if (!live) return notes;
    const { scene, camera, renderer, census } = live;
    if (census.step !== clock.step) scene.updateMatrixWorld();
    return {
      ...notes,
      ...measureActivity(scene),
      lights: census.lights.slice(0, MAX_LIGHTS).map(describe),
      exposure: renderer.toneMapping ? renderer.toneMappingExposure : 1,
      camera: { world: camera.matrixWorld.elements, projection: camera.projectionMatrix.elements },
    };
  };
}
