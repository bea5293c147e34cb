// Staged shots of a three.js scene: the camera, the sun, the light or the weather is set for one
// frame while it is drawn, and put back before the page's code runs again.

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

  /** @typedef {(owner: any, name: string, value: unknown) => void} Setter */

  /** @param {any} lamp @param {number[]} offset @param {Setter} set */
  function move(lamp, offset, set) {
    const origin = lamp.target ? place(lamp.target) : [0, 0, 0];
    const elements = [...lamp.matrixWorld.elements];
    elements.splice(12, 3, ...offset.map((part, i) => part + origin[i]));
    set(lamp.matrixWorld, "elements", elements);
  }

  /** The intensity under which a matte face shows its own colour: 1 before r155, then pi. */
  function fullLight(/** @type {any} */ renderer) {
    // Where these are no plain properties, reading them prints a warning.
    const plain = (/** @type {string} */ name) =>
      Object.getOwnPropertyDescriptor(renderer, name)?.value;
    const legacy = plain("_useLegacyLights") ?? plain("useLegacyLights");
    return legacy || plain("physicallyCorrectLights") === false ? 1 : Math.PI;
  }

  /** @param {Live} live @param {Setter} set */
  function dress({ scene, renderer, census }, set) {
    const { lamps = [], studio, surveyed, calm, specksUnder, sameShadows } = stage.wanted;
    const unit = studio ? fullLight(renderer) : 1;
    // A request for shadows must be met in the step that it is met in every other run.
    const switches = [renderer.shadowMap, ...census.lights.map((lamp) => lamp.shadow)];
    const shadowless = studio && switches.every((one) => one?.autoUpdate !== false);
    for (const [index, { kind, offset, intensity, colour }] of lamps.entries()) {
      const lamp = census.lights[index];
      if (!lamp || kindOfLight(lamp) !== kind) continue;
      if (intensity || shadowless) set(lamp, "visible", intensity > 0);
      if (shadowless) set(lamp, "castShadow", false);
      set(lamp, "intensity", intensity * unit);
      set(
        lamp,
        "color",
        Object.assign(lamp.color.clone(), { r: colour[0], g: colour[1], b: colour[2] }),
      );
      if (studio && lamp.groundColor) set(lamp, "groundColor", lamp.color.clone().setScalar(0.5));
      if (kind !== "ambient") move(lamp, offset, set);
    }
    if (studio && renderer.toneMapping) set(renderer, "toneMappingExposure", 1);
    if (surveyed && scene.fog) {
      for (const [name, value] of Object.entries({ near: 1e12, far: 2e12, density: 0 })) {
        if (name in scene.fog) set(scene.fog, name, value);
      }
    }
    if (calm) for (const node of stage.weather) set(node, "visible", false);
    // By its layers, so that what hangs from a node is still drawn.
    if (specksUnder)
      for (const node of stage.allButSpecks(specksUnder)) set(node.layers, "mask", 0);
    const mapped = census.lights.every((lamp) => !lamp.castShadow || lamp.shadow?.map);
    if (sameShadows && mapped) set(renderer.shadowMap, "autoUpdate", false);
  }

  const stage = {
    /** The clouds, particles and animals near the land. @type {any[]} */
    weather: [],
    /** How the land has moved since the survey, as a three.js matrix. @type {() => any} */
    carried: () => null,
    /** The nodes that are no rain, snow or dust. @type {(width: number) => any[]} */
    allButSpecks: () => [],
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
      /** @type {Setter} */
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
          const carried = stage.wanted.surveyed && stage.carried();
          const world = carried
            ? multiplyInto(carried.elements, pose.world, 0, new Float64Array(16))
            : pose.world;
          set(camera.matrixWorld, "elements", [...world]);
          set(camera.projectionMatrix, "elements", [...pose.projection]);
          for (const name of ["matrixWorld", "projectionMatrix"]) {
            const inverse = camera[`${name}Inverse`];
            if (inverse) set(inverse, "elements", inverseOf(camera[name]).elements);
          }
        }
        // The sky is found before the sun is moved away from it.
        const sky = light === "remember" ? lightOf(live) : remembered;
        const lamp = sun && census.lights[sun.index];
        if (light === "recall") for (const [owner, name, value] of sky) set(owner, name, value);
        dress(live, set);
        if (sun && lamp) move(lamp, sun.offset, set);
        remembered = sky;
        return draw();
      } finally {
        for (const step of undo) step();
      }
    },
  };
  return stage;
}
