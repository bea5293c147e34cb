// Reads the live three.js scene, and never the script, into the tracks of `recording.py`.

/** @param {any} node */
function readTracks(node) {
  const world = /** @type {number[]} */ (node.matrixWorld.elements);
  const { material } = node;
  const { r = 0, g = 0, b = 0 } = (material ?? node).color?.clone().convertLinearToSRGB() ?? {};
  const shared = {
    position: world.slice(12, 15),
    color: [r, g, b].map((share) => Math.round(255 * share)),
    intensity: [material?.emissiveIntensity ?? node.intensity ?? 0],
  };
  if (node.isLight) return shared;
  const basis = [0, 4, 8].flatMap((column) => world.slice(column, column + 3));
  return { ...shared, basis, opacity: [material?.opacity ?? 0] };
}

/** @param {Cast} cast @param {(seconds: number) => void} seek @param {number[]} times */
function recordCast({ bodies, lamps }, seek, times) {
  // Finer digits would differ between CPUs, and larger numbers would overflow the checks.
  const FAR = 1e9;
  const tidy = (/** @type {number} */ value) =>
    Math.round(THREE.MathUtils.clamp(value, -FAR, FAR) * 1e5) / 1e5 || 0;
  const instants = times.map((seconds) => {
    seek(seconds);
    return new Map([...bodies, ...lamps].map(({ id, node }) => [id, readTracks(node)]));
  });

  /** @param {Actor} actor */
  function tracksOf({ id, type, node }) {
    const tracks = Object.keys(readTracks(node)).map((name) => {
      const rows = instants.map((all) => Reflect.get(Object(all.get(id)), name).map(tidy));
      const first = String(rows[0]);
      return [name, rows.every((row) => String(row) === first) ? rows.slice(0, 1) : rows];
    });
    return { id, type, ...Object.fromEntries(tracks) };
  }

  return {
    lamps: lamps.map(tracksOf),
    bodies: bodies.map((body) => ({
      ...tracksOf(body),
      size: body.node.userData.size ?? [0, 0, 0],
      teeth: body.node.userData.teeth ?? 0,
      cast_shadow: body.node.castShadow,
      roughness: body.node.material?.roughness ?? 0,
      metalness: body.node.material?.metalness ?? 0,
    })),
  };
}
