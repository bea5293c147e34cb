// The pinned clock: time moves in fixed steps, and only when the grader says so.

/**
 * @typedef {{realm: Realm, callback: Function, args: unknown[]}} Job
 * @typedef {Job & {due: number, readsAs: number, order: number, depth: number, every: number | null}} Timer
 */

/** @param {Realm} home @param {number} stepsPerSecond @param {number} firstStep */
function createClock(home, stepsPerSecond, firstStep) {
  const timeOf = (/** @type {number} */ step) => (step * 1000) / stepsPerSecond;
  /** @type {Map<number, Timer>} */
  const timers = new Map();
  /** @type {Map<number, Job>} */
  const frames = new Map();
  let time = timeOf(firstStep);
  let [lastId, order, depth] = [0, 0, 0];
  const stopwatch = createStopwatch(time);

  /**
   * When a timer is due, and what the clock then reads at least. A fraction of a millisecond that
   * the page has spent does not put the timer off to the next step.
   * @param {number} delay
   */
  function schedule(delay) {
    const wait = Math.max(delay, depth > 5 ? 4 : 0);
    const now = stopwatch.peek();
    return { due: time + Math.floor(now - time) + wait, readsAs: now + wait, order: order++ };
  }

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
    if (realm.alive()) realm.invoke(callback, args);
    return home.nextTask();
  }

  const clock = {
    step: firstStep,
    timeOf,
    /** The page reads the clock, which takes time. Our own code calls `peek`. */
    now: stopwatch.read,
    peek: stopwatch.peek,
    aside: stopwatch.aside,
    startAgain: stopwatch.startAgain,
    /** @param {Job} job @param {number} delay @param {boolean} repeats */
    addTimer(job, delay, repeats) {
      const every = repeats ? delay : null;
      timers.set(++lastId, { ...job, ...schedule(delay), every, depth: depth + 1 });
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
      stopwatch.endStep(clock.step === firstStep);
      clock.step = step;
      const end = timeOf(step);
      for (let next = earliest(); next && next[1].due <= end; next = earliest()) {
        const [id, timer] = next;
        time = Math.max(time, timer.due);
        stopwatch.reach(Math.max(time, timer.readsAs));
        depth = timer.depth++;
        if (timer.every === null) timers.delete(id);
        else Object.assign(timer, schedule(timer.every));
        await run(timer, timer.args);
      }
      depth = 0;
      time = Math.max(time, end);
      stopwatch.reach(time);
      // Like a busy browser, we drop the frames that the page's work has left behind.
      if (stopwatch.peek() >= timeOf(step + 1)) return;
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
    const IDLE_MS = 10;
    return later(() => {
      const deadline = clock.peek() + IDLE_MS;
      callback({ didTimeout: false, timeRemaining: () => Math.max(0, deadline - clock.now()) });
    }, 1);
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
