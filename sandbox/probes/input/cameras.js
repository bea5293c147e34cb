// The camera through which the player sees the scene, at every step. A page may also draw a map, a
// weapon, a sky, a mirror or a post-processing quad in each step, each with a camera of its own.

/** @param {World} world */
function createCameraLog(world) {
  // A view under this share of the step's largest is an inset.
  const INSET_SHARE = 0.2;
  const MAX_VIEWS = 64;
  /** @typedef {Live & {area: number, matrix: number[], lens: number[]}} SceneView */
  /** @type {SceneView[]} */
  let views = [];
  /** @type {object[]} */
  let poses = [];
  /** The cameras that have ever been away from the origin, as a weapon's or a sky's is not. */
  const travelled = new WeakSet();
  let [latest, lostAt] = ["", /** @type {number | null} */ (null)];

  /** The pixels that a renderer is drawing to. @param {any} renderer @param {any} target */
  function areaOf(renderer, target) {
    const canvas = renderer.domElement;
    const whole = canvas.width * canvas.height;
    // A picture that is drawn small and then stretched over the canvas has the canvas's shape.
    const stretched =
      Math.abs(target?.width / target?.height - canvas.width / canvas.height) < 0.05;
    if (target) return stretched ? whole : Math.min(whole, target.width * target.height);
    let area = whole;
    const copy = (/** @type {any} */ { z, w }) => (area = z * w);
    if (renderer.getViewport?.length) renderer.getViewport({ copy });
    return area;
  }

  const updatesItself = (/** @type {any} */ scene) =>
    scene.matrixWorldAutoUpdate ?? scene.autoUpdate ?? true;

  /** A large scene's matrices lag while it is not drawn, and a page aims by them. @param {any} scene */
  function refresh(scene) {
    if (scene && updatesItself(scene)) scene.updateMatrixWorld();
  }

  /** @param {Live} live @param {{target: any, nested: boolean}} how */
  function note(live, { target, nested }) {
    const { scene, camera, renderer, census } = live;
    const inRig = camera.parent && updatesItself(scene);
    if (world.clock.step <= log.refreshUntil || (inRig && !camera.updateWorldMatrix))
      refresh(scene);
    if (camera.matrixWorldAutoUpdate !== false) {
      if (!camera.parent) camera.updateMatrixWorld();
      else if (inRig) camera.updateWorldMatrix?.(true, true);
    }
    const lens = [...camera.projectionMatrix.elements];
    const isQuad = !lens[11] && census.nodes <= 2 && !(camera.matrixWorld.elements[14] > 1);
    const isMirror = (nested && target) || camera.parent?.type === "CubeCamera";
    if (isQuad || (isMirror && views.length) || views.length >= MAX_VIEWS) return;
    const matrix = [...camera.matrixWorld.elements];
    if (matrix[12] || matrix[13] || matrix[14]) travelled.add(camera);
    const area = isMirror ? 0 : areaOf(renderer, target);
    views.push({ ...live, area, matrix, lens });
  }

  function mainView() {
    const largest = Math.max(...views.map(({ area }) => area));
    const rank = (/** @type {SceneView} */ view) => [
      Number(view.area >= INSET_SHARE * largest),
      Number(view.lens[11] !== 0),
      Number(travelled.has(view.camera)),
      view.area,
      view.census.nodes,
    ];
    return views.reduce((best, view) => {
      const [ours, theirs] = [rank(view), rank(best)];
      const lead = ours.map((value, i) => value - theirs[i]).find(Boolean) ?? 0;
      return lead < 0 ? best : view;
    });
  }

  function endStep() {
    if (!views.length) return undefined;
    log.view = mainView();
    views = [];
    const { matrix, lens } = log.view;
    const round = (/** @type {number} */ value) => Math.round(value * 1e5) / 1e5 + 0;
    const axis = (/** @type {number} */ at, /** @type {number} */ sign) => {
      const parts = matrix.slice(at, at + 3);
      return parts.map((part) => round((sign * part) / Math.hypot(...parts)));
    };
    const [eye, ahead, up] = [matrix.slice(12, 15).map(round), axis(8, -1), axis(4, 1)];
    const scale = [round(lens[0]), round(lens[5])];
    const numbers = [...eye, ...ahead, ...up, ...scale];
    const { step } = world.clock;
    lostAt = numbers.every((value) => Math.abs(value) < 1e12) ? null : (lostAt ?? step);
    if (lostAt === null && String(numbers) !== latest) {
      latest = String(numbers);
      poses.push({ step, eye, ahead, up, scale, perspective: lens[11] !== 0 });
    }
    return undefined;
  }

  let recording = false;
  // A page that draws only when something changes has drawn before the run begins.
  world.onRender.push((live, how) => {
    if (recording || world.clock.step === 0) note(live, how);
  });

  const log = {
    /** The latest main view. @type {SceneView | null} */
    view: null,
    /** The last step in which every scene's matrices are brought up to date. */
    refreshUntil: 0,
    refresh: () => refresh(log.view?.scene),
    begin() {
      recording = true;
      endStep();
      world.afterStep.push(endStep);
    },
    /** The poses since the last call. */
    take() {
      const news = { poses, lostAt };
      poses = [];
      return news;
    },
  };
  return log;
}
