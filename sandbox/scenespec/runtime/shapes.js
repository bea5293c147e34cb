// The primitive geometries, each centred on its origin.

/** @param {{radius: number, teeth: number, thickness: number}} gear */
function gearGeometry({ radius, teeth, thickness }) {
  const depth = (2 * radius) / teeth;
  // One tooth's corners: the share of a pitch from its middle, and the height over the pitch circle.
  const corners = [
    [-0.3, -1.1],
    [-0.12, 0.9],
    [0.12, 0.9],
    [0.3, -1.1],
  ];
  const outline = Array.from({ length: teeth }, (_, tooth) =>
    corners.map(([along, out]) => {
      const angle = (2 * Math.PI * (tooth + along)) / teeth;
      const reach = radius + out * depth;
      return new THREE.Vector2(reach * Math.cos(angle), reach * Math.sin(angle));
    }),
  );
  const shape = new THREE.Shape(outline.flat());
  const solid = new THREE.ExtrudeGeometry(shape, { depth: thickness, bevelEnabled: false });
  return solid.translate(0, 0, -thickness / 2);
}

/** A geometry, and its extent along each axis. @param {any} shape @returns {[any, Triple]} */
function primitive(shape) {
  const { type, size, radius, height, tube, thickness } = shape;
  const across = 2 * radius;
  switch (type) {
    case "box":
      return [new THREE.BoxGeometry(...size), size];
    case "sphere":
      return [new THREE.SphereGeometry(radius, 24, 16), [across, across, across]];
    case "cylinder":
      return [new THREE.CylinderGeometry(radius, radius, height, 24), [across, height, across]];
    case "cone":
      return [new THREE.ConeGeometry(radius, height, 24), [across, height, across]];
    case "torus": {
      const outer = across + 2 * tube;
      return [new THREE.TorusGeometry(radius, tube, 10, 36), [outer, outer, 2 * tube]];
    }
    default:
      return [gearGeometry(shape), [across, across, thickness]];
  }
}
