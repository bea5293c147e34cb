// CSS transitions, CSS animations and Web Animations. The grader freezes the browser's timeline;
// here they are moved by the pinned clock, and their events are sent at the pinned instants.

/** @param {Realm} realm @param {World} world */
function driveAnimations(realm, world) {
  const { g, listen, dispatch, wrap } = realm;
  const { clock } = world;
  /** @type {Map<any, {at: number, iteration: number | null}>} */
  let running = new Map();
  let stirred = true;
  /** What scripts have started. A document lists only those whose element it holds. @type {Set<any>} */
  const scripted = new Set();

  const kinds = ["start", "end", "iteration", "cancel", "run"];
  for (const type of kinds.flatMap((kind) => [`animation${kind}`, `transition${kind}`])) {
    listen(g, type, (event) => event.isTrusted && event.stopImmediatePropagation());
  }
  new g.MutationObserver(() => (stirred = true)).observe(g.document, {
    subtree: true,
    attributes: true,
  });
  for (const [owner, name] of [
    [g.Element.prototype, "animate"],
    [g.Animation.prototype, "play"],
  ]) {
    wrap(owner, name, (original, self, args) => {
      stirred = true;
      const made = Reflect.apply(original, self, args);
      scripted.add(made ?? self);
      return made;
    });
  }

  /** @param {any} animation @param {string} kind */
  function announce(animation, kind) {
    const { animationName, transitionProperty: propertyName, effect } = animation;
    if (!effect?.target || !(animationName || propertyName)) return;
    const elapsedTime = kind === "start" ? 0 : effect.getComputedTiming().duration / 1000;
    const details = { bubbles: true, elapsedTime, pseudoElement: effect.pseudoElement ?? "" };
    const event = animationName
      ? new g.AnimationEvent(`animation${kind}`, { ...details, animationName })
      : new g.TransitionEvent(`transition${kind}`, { ...details, propertyName });
    dispatch(effect.target, event);
  }

  /** Those of this realm's documents, then those that run on no element of any document. */
  function everyAnimation() {
    const listed = [...world.roots].flatMap(([root, owner]) =>
      owner === realm ? listIn(root, "getAnimations") : [],
    );
    for (const animation of scripted) {
      if (animation.playState !== "running" || !animation.effect) scripted.delete(animation);
    }
    const unlisted = [...scripted].filter(
      ({ effect }) =>
        !effect.target ||
        (!effect.target.isConnected && effect.getComputedTiming().endTime < Infinity),
    );
    return [...listed, ...unlisted];
  }

  async function advance() {
    const now = clock.timeOf(clock.step);
    const before = running;
    /** @type {[any, string][]} */
    const events = [];
    let scriptedEnded = false;
    running = new Map();
    stirred = false;
    for (const animation of everyAnimation()) {
      if (animation.playState !== "running") continue;
      if (!(animation.timeline instanceof g.DocumentTimeline)) continue;
      const last = before.get(animation);
      const time = animation.currentTime + (now - (last?.at ?? now)) * animation.playbackRate;
      const end = animation.effect.getComputedTiming().endTime;
      if (animation.playbackRate > 0 ? time >= end - 1e-6 : time <= 0 && last) {
        animation.finish();
        events.push([animation, "end"]);
        scriptedEnded ||= !(animation.animationName || animation.transitionProperty);
        continue;
      }
      animation.currentTime = time;
      const iteration = animation.effect.getComputedTiming().currentIteration;
      if (iteration !== null && iteration !== last?.iteration) {
        events.push([animation, typeof last?.iteration === "number" ? "iteration" : "start"]);
      }
      running.set(animation, { at: now, iteration });
    }
    for (const [animation, kind] of events) announce(animation, kind);
    if (scriptedEnded)
      await realm.realFrame(); // which is when `finish` events are sent
    else if (events.length) await realm.nextTask();
  }

  world.afterStep.push((full) => {
    if (!realm.alive()) return undefined;
    return full || stirred || running.size ? advance() : undefined;
  });
}
