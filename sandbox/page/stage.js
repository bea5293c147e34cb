// Staged shots of a three.js scene: the camera, the sun or all the light is held while one frame
// is drawn, and put back before the page's code runs again.

function createStage() {
  // What lies this close to the line through a light, and far out, is its sun or its moon.
  const SKY_COSINE = Math.cos((20 * Math.PI) / 180);
  const SKY_DISTANCE_OF_CAMERA = 0.15;
  /** @type {[object, string, unknown][]} */
  let remembered = [];

  /** @param {any} node */
  const place = (node) => /** @type {number[]} */ (node.matrixWorld.elements.slice(12, 15));

  /** The suns and moons: whatever travels with a directional light. @param {Live} live */
  function skyOf({ scene, camera, census }) {
    const near = SKY_DISTANCE_OF_CAMERA * Math.hypot(...place(camera));
    const isSun = (/** @type {any} */ light) =>
      light.isDirectionalLight || Math.hypot(...place(light)) > 4 * near;
    const suns = census.lights.filter(isSun).map(place);
    /** @type {any[]} */
    const sky = [];
    scene.traverse((/** @type {any} */ node) => {
      const at = place(node);
      const distance = Math.hypot(...at);
      const along = (/** @type {number[]} */ sun) =>
        Math.abs(sun[0] * at[0] + sun[1] * at[1] + sun[2] * at[2]) >
        SKY_COSINE * distance * Math.hypot(...sun);
      if (distance > near && suns.some(along)) sky.push(node);
    });
    return sky;
  }

  /** Every property that makes up the light of this instant, with its value. @param {Live} live */
  function lightOf(live) {
    const { scene, renderer, census } = live;
    /** @type {[object, string, unknown][]} */
    const values = [];
    /** @param {any} owner @param {string[]} names */
    const keep = (owner, ...names) => {
      for (const name of names) {
        if (owner?.[name] !== undefined) values.push([owner, name, owner[name]]);
      }
    };
    const keepColour = (/** @type {any} */ colour) =>
      colour?.isColor && keep(colour, "r", "g", "b");
    for (const node of [...census.lights, ...skyOf(live)]) {
      for (const { matrixWorld } of node.target?.isObject3D ? [node, node.target] : [node]) {
        values.push([matrixWorld, "elements", [...matrixWorld.elements]]);
      }
      keep(node, "visible", "intensity", "castShadow", "distance");
      for (const colour of [node.color, node.groundColor]) keepColour(colour);
    }
    keep(renderer, "toneMappingExposure");
    keep(scene, "environmentIntensity");
    keep(scene.fog, "near", "far", "density");
    for (const colour of [scene.fog?.color, scene.background]) keepColour(colour);
    return values;
  }

  const stage = {
    /** @type {Staging} */
    wanted: {},
    /** Whether the latest frame was drawn from the held camera. */
    cameraHeld: false,
    /** @param {Live} live @param {() => unknown} draw */
    draw(live, draw) {
      const { scene, camera, census } = live;
      const { camera: pose, sun, light } = stage.wanted;
      stage.cameraHeld = Boolean(pose);
      if (!pose && !sun && !light) return draw();

      /** @type {(() => void)[]} */
      const undo = [];
      /** @param {any} owner @param {string} name @param {unknown} value */
      const set = (owner, name, value) => {
        const [own, old] = [Object.hasOwn(owner, name), owner[name]];
        undo.unshift(() => (own ? Reflect.set(owner, name, old) : delete owner[name]));
        owner[name] = value;
      };
      scene.updateMatrixWorld();
      if (!camera.parent) camera.updateMatrixWorld();
      try {
        for (const node of [scene, camera]) set(node, "updateMatrixWorld", () => {});
        if (pose) {
          set(camera.matrixWorld, "elements", [...pose.world]);
          set(camera.projectionMatrix, "elements", [...pose.projection]);
          for (const name of ["matrixWorld", "projectionMatrix"]) {
            const inverse = camera[name].clone();
            if (inverse.invert) inverse.invert();
            else inverse.getInverse(camera[name]);
            if (camera[`${name}Inverse`])
              set(camera[`${name}Inverse`], "elements", inverse.elements);
          }
        }
        // The sky is found before the sun is moved away from it.
        const sky = light === "remember" ? lightOf(live) : remembered;
        const lamp = sun && census.lights[sun.index];
        if (light === "recall") for (const [owner, name, value] of sky) set(owner, name, value);
        if (sun && lamp) {
          const origin = lamp.target ? place(lamp.target) : [0, 0, 0];
          const elements = [...lamp.matrixWorld.elements];
          elements.splice(12, 3, ...sun.offset.map((part, i) => part + origin[i]));
          set(lamp.matrixWorld, "elements", elements);
        }
        remembered = sky;
        return draw();
      } finally {
        for (const step of undo) step();
      }
    },
  };
  return stage;
}
