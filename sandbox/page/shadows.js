// Shadow maps that a page has three.js redraw on request. Only the last request before a picture
// shows in it, so the rest are skipped: one run lists the requests, and the next draws those it needs.

/** @param {Clock} clock */
function createShadows(clock) {
  // Most pages that ask at all ask once, as they start, and those need no second run.
  const FIRST_REQUESTS = 2;
  const MAX_LISTED = 32;
  /** @type {WeakMap<object, {requests: number[], skippedAt: number | null}>} */
  const histories = new WeakMap();
  /** @type {number[][]} for each shadow, the steps in which the page asked for it */
  const requests = [];
  /** @type {Set<number>} */
  const missed = new Set();

  /** @param {object} shadow */
  function historyOf(shadow) {
    let history = histories.get(shadow);
    if (!history) {
      history = { requests: [], skippedAt: null };
      histories.set(shadow, history);
      if (requests.length < MAX_LISTED) requests.push(history.requests);
    }
    return history;
  }

  /** @param {any} node */
  function shown(node) {
    while (node?.visible) node = node.parent;
    return !node;
  }

  const shadows = {
    /** Whether the grader wants the shadows of this step drawn, even if nothing else is. */
    drawing: false,
    requests,
    /**
     * Notes what a `render` call does to the shadow maps, and says whether they must be drawn.
     * @param {any} renderer @param {any[]} lights
     * @param {"all" | "picture" | null} skip what of the call is skipped in any case
     */
    note({ shadowMap, isRenderer }, lights, skip) {
      if (!shadowMap?.enabled) return false;
      // WebGPURenderer has no switch for all of its maps.
      const switches = (/** @type {any} */ light) =>
        isRenderer ? [light.shadow] : [shadowMap, light.shadow];
      const automatic = (/** @type {any} */ light) =>
        switches(light).every((one) => one.autoUpdate !== false);
      const due = (/** @type {any} */ light) =>
        shown(light) && switches(light).every((one) => one.autoUpdate !== false || one.needsUpdate);
      const casting = lights.filter((light) => light.castShadow && light.shadow);
      const redrawn = casting.filter(due);

      // No later run could ask for the shadows of step 0, in which the page loads.
      let needed = !skip || shadows.drawing || clock.step === 0;
      for (const light of redrawn.filter((light) => !automatic(light))) {
        const { requests } = historyOf(light.shadow);
        if (requests.at(-1) !== clock.step) requests.push(clock.step);
        needed ||= skip !== "all" && requests.length <= FIRST_REQUESTS;
      }
      for (const light of casting) {
        const history = historyOf(light.shadow);
        if (redrawn.includes(light)) history.skippedAt = needed ? null : clock.step;
        else if (!skip && !automatic(light) && history.skippedAt !== null) {
          missed.add(history.skippedAt);
        }
      }
      return needed && redrawn.length > 0;
    },
    /** Takes the requests as met, as `render` would. @param {any} renderer @param {any[]} lights */
    dismiss({ shadowMap, isRenderer }, lights) {
      if (!shadowMap?.enabled) return;
      if (!isRenderer && !shadowMap.autoUpdate && !shadowMap.needsUpdate) return;
      for (const light of lights) {
        if (!(light.castShadow && light.shadow && shown(light))) continue;
        if (light.shadow.needsUpdate) light.shadow.needsUpdate = false;
        if (!isRenderer) shadowMap.needsUpdate = false;
      }
    },
    /** The steps whose shadows a picture showed, though they were not drawn. */
    takeMissed() {
      const steps = [...missed];
      missed.clear();
      return steps;
    },
  };
  return shadows;
}
