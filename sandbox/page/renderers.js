// Finds each three.js renderer, by a property that the constructors of every release set. From its
// `render` calls we learn of the live scene, and can skip one whole, which costs far more than its
// WebGL draws.

/** @param {Realm} realm @param {World} world */
function interceptThree({ g, builtIns }, world) {
  const { clock, draws, chance, shadows } = world;
  const { apply, defineProperty } = Reflect;
  // Up to this size a scene's matrices are kept current in every step; above it, twice a second.
  const SMALL_SCENE_NODES = 300;
  const CENSUS_STEPS = 30;
  /** @type {WeakMap<object, Census>} */
  const censuses = new WeakMap();
  /** For a post-processing quad, the scenes that drawing it draws. @type {WeakMap<object, Call[]>} */
  const passes = new WeakMap();
  /** The `render` call that is under way. @type {{scene: any, passes: Call[]} | null} */
  let within = null;
  /** @type {WeakMap<object, boolean>} */
  const keepers = new WeakMap();

  /** Whether the page, or an add-on, gave an object or its material a render callback. */
  const hasHook = (/** @type {any} */ node, /** @type {any} */ base) =>
    // A BatchedMesh's own callback only sorts and culls its parts.
    (node.onBeforeRender !== base.onBeforeRender &&
      (!node.isBatchedMesh || Object.hasOwn(node, "onBeforeRender"))) ||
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
  function keepsPicture(renderer) {
    const keeps =
      keepers.get(renderer) ??
      Boolean(renderer.getContext().getContextAttributes?.()?.preserveDrawingBuffer);
    keepers.set(renderer, keeps);
    return keeps;
  }

  /** Keeps `world.live` on the largest scene drawn lately. @param {Call} call @returns {Live} */
  function follow({ renderer, scene, camera }) {
    const earlier = censuses.get(scene);
    const small = !earlier || earlier.nodes <= SMALL_SCENE_NODES;
    const exact = small || draws.drawing || shadows.drawing;
    const census = exact || clock.step - earlier.step >= CENSUS_STEPS ? takeCensus(scene) : earlier;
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
    return live;
  }

  /** What `render` does that a page can notice, without the drawing. @param {Live} live */
  function standIn({ renderer, scene, camera, census }) {
    if (census.step === clock.step && (scene.matrixWorldAutoUpdate ?? scene.autoUpdate ?? true)) {
      scene.updateMatrixWorld();
    }
    if (!camera.parent && camera.matrixWorldAutoUpdate !== false) camera.updateMatrixWorld();
    shadows.dismiss(renderer, census.lights);
    for (const node of census.hooked) {
      if (!node.visible) continue;
      const { geometry, material } = node;
      node.onBeforeRender(renderer, scene, camera, geometry, material, null);
      material?.onBeforeRender?.(renderer, scene, camera, geometry, node, null);
      node.onAfterRender(renderer, scene, camera, geometry, material, null);
    }
  }

  /** @param {Call} call @param {object | null} target @param {() => unknown} draw */
  function renderOrSkip(call, target, draw) {
    const { renderer, scene } = call;
    const earlier = censuses.get(scene);
    const live = follow(call);
    const { census } = live;
    for (const tell of world.onRender) tell(live, { target, nested: Boolean(within) });
    const keeps = keepsPicture(renderer);
    const skip = target
      ? draws.skips(target, false, false, true)
      : draws.skips(
          renderer.domElement,
          true,
          keeps,
          renderer.autoClear && renderer.autoClearColor,
        );
    const shade = shadows.note(renderer, census.lights, skip ? "picture" : null);
    const inner = passes.get(scene) ?? [];
    // A new object is measured when it is first drawn, so that call must really be made.
    const small = !earlier || earlier.nodes <= SMALL_SCENE_NODES;
    const grew = !earlier || census.nodes > earlier.nodes;
    const newest = grew && (!earlier || !small || clock.step <= CENSUS_STEPS);
    const shadesInner = inner.length && (shadows.drawing || clock.step === 0);
    const mustCall = newest || (small && census.hooked.length) || shadesInner;
    if (skip && !shade && !mustCall) {
      for (const pass of inner.map(follow)) {
        for (const tell of world.onRender) tell(pass, { target: null, nested: true });
        shadows.note(renderer, pass.census.lights, "all");
        standIn(pass);
      }
      return standIn(live);
    }

    const outer = { decided: draws.decided, within };
    draws.decided = !skip ? "draw" : shade ? "off-screen" : "skip";
    within = { scene, passes: [] };
    try {
      const staged = draws.decided !== "skip" && world.live === live;
      return staged ? world.stage.draw(live, draw) : draw();
    } finally {
      if (renderer.isRenderer && !scene.isScene) passes.set(scene, within.passes);
      outer.within?.passes.push(call, ...within.passes);
      [draws.decided, within] = [outer.decided, outer.within];
    }
  }

  /** A renderer's way to draw a scene, made to skip what it can. @param {any} renderer */
  function skipping(renderer, /** @type {Function} */ render) {
    // Before r102 the render target is an argument.
    const takesTarget = !renderer.isRenderer && render.length > 2;
    /** @this {any} */
    return function (/** @type {any[]} */ ...args) {
      const { 0: scene, 1: camera } = args;
      const plain = () => apply(render, this, args);
      if (!scene?.isObject3D || !camera?.isCamera) return plain();
      // WebGPURenderer calls itself for a scene's shadows and for its colour conversion.
      const ownPass = renderer.isRenderer && within?.scene === scene;
      if (ownPass || (args.length > 2 && !takesTarget)) return plain();
      const target = takesTarget ? args[2] : renderer.getRenderTarget();
      const draw = () => builtIns.asThePage(plain);
      const work = () => clock.aside(() => renderOrSkip({ renderer, scene, camera }, target, draw));
      return builtIns.asOurs(chance.aside, clock.step, work);
    };
  }

  /** @param {any} renderer one that is still being constructed */
  function adopt(renderer) {
    if (renderer.isRenderer) {
      // `render` and `renderAsync` both end here.
      const { _renderScene } = renderer;
      if (_renderScene) define(renderer, "_renderScene", skipping(renderer, _renderScene));
    } else if ("domElement" in renderer && !("render" in renderer)) {
      // WebGLRenderer assigns its `render` later. An object that has one already is none of ours.
      onceSet(renderer, "render", (_, render) => skipping(renderer, render));
    }
  }

  /** @param {object} owner @param {string} name @param {unknown} value */
  function define(owner, name, value) {
    const plain = { __proto__: null, value, writable: true, enumerable: true, configurable: true };
    defineProperty(owner, name, plain);
  }

  /**
   * Where `name` is first set on `owner` or on an heir of it, stores what `change` returns.
   * @param {object} owner @param {string} name @param {(self: any, value: any) => unknown} change
   */
  function onceSet(owner, name, change) {
    const trap = {
      __proto__: null,
      configurable: true,
      set(/** @type {unknown} */ value) {
        define(this, name, change(this, value));
      },
    };
    defineProperty(owner, name, trap);
  }

  onceSet(g.Object.prototype, "autoClearStencil", (renderer, value) => {
    adopt(renderer);
    return value;
  });
}
