// SVG's own animations (SMIL). The grader freezes their timeline; here the pinned clock moves it.

/** @param {Realm} realm @param {World} world */
function driveSmil(realm, world) {
  const { g, wrap } = realm;
  const { clock, settings } = world;
  const ANIMATED = "svg:not(svg *):has(animate, animateMotion, animateTransform, set)";
  const { prototype } = g.SVGSVGElement;
  const { setCurrentTime } = prototype;
  /** Each drawing's time in seconds, which the browser would round. @type {WeakMap<object, number>} */
  const times = new WeakMap();

  wrap(prototype, "setCurrentTime", (original, drawing, args) => {
    Reflect.apply(original, drawing, args);
    times.set(drawing, Math.max(0, args[0]));
  });

  world.afterStep.push((full) => {
    if (!realm.alive() || !(full || settings.smil)) return undefined;
    const drawings = [...world.roots].flatMap(([root, owner]) =>
      owner === realm ? listIn(root, "querySelectorAll", ANIMATED) : [],
    );
    world.usesSmil ||= drawings.length > 0;
    if (!drawings.length || !settings.smil) return undefined;
    for (const drawing of drawings) {
      if (drawing.animationsPaused()) continue;
      const seconds = (times.get(drawing) ?? drawing.getCurrentTime()) + clock.timeOf(1) / 1000;
      times.set(drawing, seconds);
      Reflect.apply(setCurrentTime, drawing, [seconds]);
    }
    return realm.idle(); // for their `begin` and `end` events
  });
}
