// three.js announces each renderer to its developer tools. Standing in for those, we learn of the
// live scene, and can skip a whole `render` call, which costs far more than its WebGL draws.

/** @param {Realm} realm @param {World} world */
function interceptThree({ g, listen, builtIns }, world) {
  const { clock, draws, chance } = world;
  // Up to this size a scene's matrices are kept current in every step; above it, twice a second.
  const SMALL_SCENE_NODES = 300;
  const CENSUS_STEPS = 30;
  /** @type {WeakMap<object, Census>} */
  const censuses = new WeakMap();

  /** Whether the page, or an add-on, gave an object or its material a render callback. */
  const hasHook = (/** @type {any} */ node, /** @type {any} */ base) =>
    node.onBeforeRender !== base.onBeforeRender ||
    node.onAfterRender !== base.onAfterRender ||
    (node.material && Object.hasOwn(node.material, "onBeforeRender"));

  /** @param {any} scene */
  function takeCensus(scene) {
    let base = scene;
    while (Object.getPrototypeOf(base).traverse) base = Object.getPrototypeOf(base);
    /** @type {Census} */
    const census = { step: clock.step, nodes: 0, lights: [], hooked: [] };
    scene.traverse((/** @type {any} */ node) => {
      census.nodes++;
      if (node.isLight) census.lights.push(node);
      else if (hasHook(node, base)) census.hooked.push(node);
    });
    censuses.set(scene, census);
    return census;
  }

  /** @param {any} renderer */
  function adopt(renderer) {
    const render = renderer.render;
    const keeps = Boolean(renderer.getContext().getContextAttributes()?.preserveDrawingBuffer);
    let shadowsSkippedAt = -1;

    /** Whether the page has asked for a shadow map that nothing will redraw by itself. */
    function shadowsByHand(/** @type {Census} */ census, /** @type {() => boolean} */ skipped) {
      const { enabled, autoUpdate, needsUpdate } = renderer.shadowMap;
      const shadows = census.lights
        .filter((light) => light.castShadow)
        .map((light) => light.shadow);
      if (!enabled || !shadows.length) return false;
      const manual = shadows.filter((shadow) => shadow?.autoUpdate === false);
      if (autoUpdate && !manual.length) {
        shadowsSkippedAt = skipped() ? clock.step : -1;
        return false;
      }
      if (shadowsSkippedAt >= 0) draws.missed.add(shadowsSkippedAt);
      shadowsSkippedAt = -1;
      return (!autoUpdate && needsUpdate) || manual.some((shadow) => shadow.needsUpdate);
    }

    /** What `render` does that a page can notice, without the drawing. */
    function standIn(/** @type {Live} */ { scene, camera, census }) {
      if (census.step === clock.step && (scene.matrixWorldAutoUpdate ?? scene.autoUpdate ?? true)) {
        scene.updateMatrixWorld();
      }
      if (!camera.parent && camera.matrixWorldAutoUpdate !== false) camera.updateMatrixWorld();
      for (const node of census.hooked) {
        if (!node.visible) continue;
        const { geometry, material } = node;
        node.onBeforeRender(renderer, scene, camera, geometry, material, null);
        material?.onBeforeRender?.(renderer, scene, camera, geometry, node, null);
        node.onAfterRender(renderer, scene, camera, geometry, material, null);
      }
    }

    /** @param {any} scene @param {any} camera @param {() => unknown} draw */
    function renderOrSkip(scene, camera, draw) {
      const earlier = censuses.get(scene);
      const small = !earlier || earlier.nodes <= SMALL_SCENE_NODES;
      const due = small || draws.drawing || clock.step - earlier.step >= CENSUS_STEPS;
      const census = due ? takeCensus(scene) : earlier;
      const live = { scene, camera, renderer, census, step: clock.step };
      const rival = world.live;
      const outdated = !rival || clock.step - rival.step > CENSUS_STEPS;
      if (outdated || census.nodes > rival.census.nodes) world.live = live;
      else if (
        scene === rival.scene &&
        rival.step < clock.step &&
        camera.parent?.type !== "CubeCamera"
      ) {
        world.live = live;
      }

      const target = renderer.getRenderTarget();
      const clears = renderer.autoClear && renderer.autoClearColor;
      const skips = () =>
        target
          ? draws.skips(target, false, false, true)
          : draws.skips(renderer.domElement, true, keeps, clears);
      const byHand = shadowsByHand(census, skips);
      const skip = skips();
      // A new object is measured when it is first drawn, so that call must really be made.
      const grew = !earlier || census.nodes > earlier.nodes;
      const newest = grew && (!earlier || !small || clock.step <= CENSUS_STEPS);
      if (skip && !byHand && !newest && !(small && census.hooked.length)) return standIn(live);

      const outer = draws.decided;
      draws.decided = skip ? (byHand ? null : "skip") : "draw";
      try {
        return !skip && world.live === live ? world.stage.draw(live, draw) : draw();
      } finally {
        draws.decided = outer;
      }
    }

    renderer.render = function (/** @type {any[]} */ ...args) {
      const { 0: scene, 1: camera } = args;
      const draw = () => builtIns.asThePage(() => Reflect.apply(render, this, args));
      if (!scene?.isObject3D || !camera?.isCamera || args.length > 2)
        return Reflect.apply(render, this, args);
      const work = () => clock.aside(() => renderOrSkip(scene, camera, draw));
      return builtIns.asOurs(chance.aside, clock.step, work);
    };
  }

  const tools = new EventTarget();
  listen(tools, "observe", ({ detail }) => {
    const isWebGL =
      detail?.render && detail.shadowMap && detail.getRenderTarget && detail.getContext;
    if (isWebGL && !detail.isRenderer) adopt(detail);
  });
  Object.defineProperty(g, "__THREE_DEVTOOLS__", {
    value: tools,
    writable: true,
    configurable: true,
  });
}
