// Workers and frames of other origins cannot share our clock, so they keep their own and follow:
// the leader sends a tick, the follower takes that step and answers. Ticks travel on the same
// channel as the page's messages, which are held meanwhile, so their order never varies.

/**
 * @typedef {{step: number, drawing: boolean, show?: boolean}} Tick
 * @typedef {{due: number, missed: number[], drew: boolean}} Answer
 * @typedef {object} Follower
 * @property {(tick: Tick) => void} send
 * @property {() => boolean} gone
 * @property {(answer: Answer | null) => void} answer
 * @property {(() => void)[]} held its messages to the page
 * @property {number} due when it next has something to do
 * @property {boolean} drew
 * @property {unknown} [window]
 */

/** A held message, fit to be sent on: Chromium keeps a stopped event stopped. @param {any} held */
function again({ data, ports }) {
  return new MessageEvent("message", { data, ports: [...ports] });
}

/** @param {Realm} home @param {Clock} clock @param {Draws} draws */
function createFollowers(home, clock, draws) {
  /** @type {Set<Follower>} */
  const all = new Set();
  return {
    all,
    started: 0,
    /** @param {Follower["send"]} send @param {Follower["gone"]} gone */
    add(send, gone) {
      /** @type {Follower} */
      const follower = { send, gone, answer() {}, held: [], due: 0, drew: false };
      all.add(follower);
      return follower;
    },
    nextDue: () => Math.min(Infinity, ...[...all].map((follower) => follower.due)),
    /** Brings the followers to this step; with `show`, also gets what they drew on screen. */
    async tick(show = false) {
      for (const follower of all) {
        if (follower.gone()) all.delete(follower);
        else if (show || follower.due <= clock.timeOf(clock.step)) {
          let answer = /** @type {Answer | null} */ (null);
          await home.wait((done) => {
            follower.answer = (given) => {
              answer = given;
              done();
            };
            follower.send({ step: clock.step, drawing: draws.drawing, show });
          });
          if (answer) [follower.due, follower.drew] = [answer.due, answer.drew];
          else all.delete(follower);
          for (const step of answer?.missed ?? []) draws.missed.add(step);
          draws.drew ||= follower.drew;
          for (const deliver of follower.held.splice(0)) {
            deliver();
            await home.nextTask();
          }
        }
      }
    },
  };
}

/** @param {Realm} realm @param {World} world */
function leadFollowers({ g, wrap, wrapClass, listen, dispatch, isWindow }, world) {
  const { apply } = Reflect;
  const { followers, clock, chance } = world;
  const { token } = world.settings;
  const postToWorker = g.Worker?.prototype.postMessage;
  const postToPort = g.MessagePort.prototype.postMessage;
  /** @type {WeakMap<Worker, Follower>} */
  const workers = new WeakMap();
  const ended = new WeakSet();

  wrapClass("Worker", (make, [url, options]) => {
    // The name is the only thing that a worker can read before its first line runs.
    const birth = [`${chance.seed}/${followers.started++}`, clock.step, options?.name ?? ""];
    const worker = make([url, { ...options, name: token + JSON.stringify(birth) }]);
    const follower = followers.add(
      (tick) => apply(postToWorker, worker, [{ [token]: tick }]),
      () => ended.has(worker),
    );
    let answered = false;
    workers.set(worker, follower);
    listen(worker, "message", (event) => {
      if (!event.isTrusted) return;
      event.stopImmediatePropagation();
      if (event.data?.[token] === undefined)
        follower.held.push(() => dispatch(worker, again(event)));
      else follower.answer(event.data[token]);
      answered = true;
    });
    listen(worker, "error", (event) => {
      if (event instanceof ErrorEvent && (answered || !event.message.includes("SyntaxError")))
        return;
      ended.add(worker); // its script did not load, or did not compile
      follower.answer(null);
    });
    return worker;
  });
  wrap(g.Worker?.prototype, "postMessage", (original, worker, args) => {
    const follower = workers.get(worker);
    if (follower) follower.due = 0;
    return apply(original, worker, args);
  });
  wrap(g.Worker?.prototype, "terminate", (original, worker, args) => {
    ended.add(worker);
    workers.get(worker)?.answer(null);
    return apply(original, worker, args);
  });
  delete g.SharedWorker;

  if (!isWindow) return;
  listen(g, "message", (event) => {
    if (event.data !== token) return;
    event.stopImmediatePropagation();
    const { source, ports } = event;
    for (const earlier of followers.all) {
      if (earlier.window !== source) continue;
      followers.all.delete(earlier);
      earlier.answer(null);
    }
    const follower = followers.add(
      (tick) => apply(postToPort, ports[0], [{ [token]: tick }]),
      () => !source || source.closed,
    );
    follower.window = source;
    ports[0].onmessage = (/** @type {MessageEvent} */ { data }) => follower.answer(data[token]);
  });
}

/** @param {Realm} realm @param {World} world */
function followLeader(realm, world) {
  const { g, wrap, listen, dispatch, isWindow } = realm;
  const { clock, draws, followers, pending } = world;
  const { token } = world.settings;
  const { port1, port2 } = new MessageChannel();
  const channel = isWindow ? port1 : g;
  const post = channel.postMessage.bind(channel);
  /** @type {MessageEvent[]} */
  const held = [];
  let closing = false;

  /** @param {Tick} tick */
  async function follow({ step, drawing, show }) {
    await realm.nextTask();
    draws.drawing = drawing;
    if (step > clock.step) await takeStep(realm, world, step, false);
    for (const event of held.splice(0)) {
      dispatch(g, again(event));
      await realm.nextTask();
    }
    // A frame's loads are held by the grader, which is waiting for this step to end.
    if (isWindow) while (pending.ready()) await pending.release();
    else await pending.finishAll();
    if (show) await followers.tick(true);
    if (show && draws.drew && !isWindow) await realm.realFrame();
    const due = isWindow ? 0 : Math.min(clock.nextDue(), followers.nextDue());
    const missed = show ? [...draws.takeMissed(), ...world.shadows.takeMissed()] : [];
    post({ [token]: closing ? null : { due, missed, drew: draws.drew } });
    realm.builtIns.giveBack();
  }

  listen(channel, "message", (event) => {
    if (!event.isTrusted) return;
    event.stopImmediatePropagation();
    if (event.data?.[token]) follow(event.data[token]);
    else held.push(event);
  });
  if (isWindow) {
    port1.start();
    g.parent.postMessage(token, "*", [port2]);
  } else {
    wrap(g, "close", () => {
      closing = true;
    });
  }
}
