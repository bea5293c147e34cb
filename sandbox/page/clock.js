// The pinned clock: time moves in fixed steps, and only when the grader says so.

/**
 * @typedef {{realm: Realm, callback: Function, args: unknown[]}} Job
 * @typedef {Job & {due: number, order: number, depth: number, every: number | null}} Timer
 */

/** @param {Realm} home @param {number} stepsPerSecond @param {number} firstStep */
function createClock(home, stepsPerSecond, firstStep) {
  // A page that spins until the clock moves would never end, so much reading makes it creep.
  const FREE_READS = 50000;
  const CREEP_MS = 0.01;
  const timeOf = (/** @type {number} */ step) => (step * 1000) / stepsPerSecond;
  /** @type {Map<number, Timer>} */
  const timers = new Map();
  /** @type {Map<number, Job>} */
  const frames = new Map();
  let time = timeOf(firstStep);
  let [lastId, order, depth, reads] = [0, 0, 0, 0];

  /** @param {number} delay */
  const dueAfter = (delay) => time + Math.max(delay, depth > 5 ? 4 : 0);

  function earliest() {
    /** @type {[number, Timer] | null} */
    let best = null;
    for (const entry of timers) {
      if (!best || (entry[1].due - best[1].due || entry[1].order - best[1].order) < 0) best = entry;
    }
    return best;
  }

  /** @param {Job} job @param {unknown[]} args */
  function run({ realm, callback }, args) {
    reads = 0;
    if (realm.alive()) realm.invoke(callback, args);
    return home.nextTask();
  }

  const clock = {
    step: firstStep,
    timeOf,
    now() {
      if (++reads > FREE_READS) time += CREEP_MS;
      return time;
    },
    /** @param {Job} job @param {number} delay @param {boolean} repeats */
    addTimer(job, delay, repeats) {
      const [due, every] = [dueAfter(delay), repeats ? delay : null];
      timers.set(++lastId, { ...job, due, every, order: order++, depth: depth + 1 });
      return lastId;
    },
    /** @param {Job} job */
    addFrame(job) {
      frames.set(++lastId, job);
      return lastId;
    },
    cancelTimer: (/** @type {unknown} */ id) => void timers.delete(Number(id)),
    cancelFrame: (/** @type {unknown} */ id) => void frames.delete(Number(id)),
    /** When something is next due. */
    nextDue: () => (frames.size ? time : (earliest()?.[1].due ?? Infinity)),
    /**
     * Runs the timers that are due by this step, then one animation frame.
     * @param {number} step
     */
    async runStep(step) {
      clock.step = step;
      const end = timeOf(step);
      for (let next = earliest(); next && next[1].due <= end; next = earliest()) {
        const [id, timer] = next;
        time = Math.max(time, timer.due);
        depth = timer.depth++;
        if (timer.every === null) timers.delete(id);
        else [timer.due, timer.order] = [dueAfter(timer.every), order++];
        await run(timer, timer.args);
      }
      depth = 0;
      time = Math.max(time, end);
      const [frameTime, newest] = [time, lastId];
      for (const [id, job] of frames) {
        if (id > newest) break;
        frames.delete(id);
        await run(job, [frameTime]);
      }
    },
  };
  return clock;
}

/** @param {Realm} realm @param {World} world */
function pinTimers(realm, { clock }) {
  const { g, wrap } = realm;
  const evaluate = g.eval;
  /** @param {unknown} handler @param {unknown[]} args @returns {Job} */
  const job = (handler, args = []) => ({
    realm,
    args,
    callback: typeof handler === "function" ? handler : () => evaluate(String(handler)),
  });
  /** @param {() => void} callback @param {any} delay */
  const later = (callback, delay) => clock.addTimer(job(callback), delay | 0, false);

  for (const name of ["setTimeout", "setInterval"]) {
    wrap(g, name, (_, __, [handler, delay, ...args]) =>
      clock.addTimer(job(handler, args), delay | 0, name === "setInterval"),
    );
  }
  for (const name of ["clearTimeout", "clearInterval", "cancelIdleCallback"]) {
    wrap(g, name, (_, __, [id]) => clock.cancelTimer(id));
  }
  for (const name of ["requestAnimationFrame", "webkitRequestAnimationFrame"]) {
    wrap(g, name, (original, _, args) =>
      typeof args[0] === "function"
        ? clock.addFrame(job(args[0]))
        : Reflect.apply(original, g, args),
    );
  }
  for (const name of ["cancelAnimationFrame", "webkitCancelAnimationFrame"]) {
    wrap(g, name, (_, __, [id]) => clock.cancelFrame(id));
  }
  wrap(g, "requestIdleCallback", (_, __, [callback]) => {
    let asked = 0;
    const timeRemaining = () => Math.max(0, 10 - asked++ / 100);
    return later(() => callback({ didTimeout: false, timeRemaining }), 1);
  });
  wrap(g.Scheduler?.prototype, "postTask", (_, __, [callback, options]) =>
    new Promise((resolve) => later(() => resolve(null), options?.delay)).then(() => {
      options?.signal?.throwIfAborted();
      return callback();
    }),
  );
  wrap(g.Scheduler?.prototype, "yield", () => new Promise((done) => later(() => done(null), 0)));
  wrap(g.AbortSignal, "timeout", (_, __, [delay]) => {
    const controller = new AbortController();
    later(() => controller.abort(new DOMException("signal timed out", "TimeoutError")), delay);
    return controller.signal;
  });
}
