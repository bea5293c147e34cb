// The timeline as a function of time: every instant starts from the first postures, so the order
// in which instants are asked for changes nothing. Anime.js staggers and eases each action.

/** @param {number[]} from @param {number[]} to @param {number} share */
function blend(from, to, share) {
  return from.map((part, axis) => part + (to[axis] - part) * share);
}

/** @param {number[]} base @param {number[]} step */
function shifted(base, step, times = 1) {
  return base.map((part, axis) => part + step[axis] * times);
}

/** @param {ScriptAction} action @returns {(share: number) => number[]} */
function pathOf({ points, smooth }) {
  const legs = points.length - 1;
  if (smooth) {
    const closed = legs > 2 && String(points[0]) === String(points[legs]);
    const knots = points
      .slice(0, closed ? legs : undefined)
      .map((/** @type {Triple} */ point) => new THREE.Vector3(...point));
    const curve = new THREE.CatmullRomCurve3(knots, closed, "catmullrom");
    return (share) => curve.getPoint(THREE.MathUtils.clamp(share, 0, 1)).toArray();
  }
  return (share) => {
    const leg = THREE.MathUtils.clamp(Math.floor(share * legs), 0, legs - 1);
    return blend(points[leg], points[leg + 1], share * legs - leg);
  };
}

/**
 * What an action changes in a posture, when it is `done` by some share.
 * @param {ScriptAction} action
 * @returns {(now: Posture, done: number, place: number[], index: number) => Partial<Posture>}
 */
function effectOf(action) {
  const { degToRad, lerp } = THREE.MathUtils;
  const { to } = action;
  switch (action.type) {
    case "move":
      return (now, done, place) => ({ position: blend(now.position, shifted(to, place), done) });
    case "rotate":
      return (now, done) => ({ rotation: shifted(now.rotation, action.by, done) });
    case "scale":
      return (now, done) => ({ scale: blend(now.scale, to, done) });
    case "color":
      return (now, done) => ({ color: blend(now.color, levelsOf(to), done) });
    case "opacity":
      return (now, done) => ({ opacity: lerp(now.opacity, to, done) });
    case "light":
      return (now, done) => ({ intensity: lerp(now.intensity, to, done) });
    case "follow": {
      const path = pathOf(action);
      return (_, done, place) => ({ position: shifted(path(done), place) });
    }
    case "orbit": {
      const axis = new THREE.Vector3(...[..."xyz"].map((name) => Number(name === action.axis)));
      return (now, done) => {
        const arm = new THREE.Vector3(...shifted(now.position, action.center, -1));
        arm.applyAxisAngle(axis, degToRad(action.degrees * done));
        return { position: shifted(arm.toArray(), action.center) };
      };
    }
    default: {
      const { property, amplitude, cycles, phase, phase_step } = action;
      return (now, done, _, index) => {
        const swing = Math.sin(degToRad(360 * cycles * done + phase + index * phase_step));
        return { [property]: shifted(Reflect.get(now, property), amplitude, swing) };
      };
    }
  }
}

/** @param {Script} script @param {Cast} cast @returns {(seconds: number) => Map<string, Posture>} */
function createTimeline(script, { actors }) {
  const tracks = script.actions.map((action) => {
    const parts = action.targets.map((id) => ({ id, done: 0 }));
    const tween = anime({
      // Anime.js would pass over a target that it has already seen, so each has a stand-in.
      targets: parts,
      done: [0, 1],
      duration: 1000 * action.span,
      delay: (/** @type {unknown} */ _, /** @type {number} */ i) => 1000 * action.stagger * i,
      easing: action.easing,
      autoplay: false,
    });
    return { action, parts, tween, effect: effectOf(action) };
  });

  return (seconds) => {
    const postures = new Map([...actors].map(([id, { first }]) => [id, { ...first }]));
    for (const { action, parts, tween, effect } of tracks) {
      if (seconds < action.start) break;
      tween.seek(1000 * (seconds - action.start));
      for (const [index, { id, done }] of parts.entries()) {
        if (seconds + 1e-9 < action.start + index * action.stagger) break;
        const now = /** @type {Posture} */ (postures.get(id));
        Object.assign(now, effect(now, done, /** @type {Actor} */ (actors.get(id)).place, index));
      }
    }
    return postures;
  };
}
