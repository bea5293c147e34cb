// The entry point: pins one realm and, in the top frame, returns the grader's controls.

/** @param {Realm} realm @param {World} world @param {number} step @param {boolean} full */
async function takeStep(realm, world, step, full) {
  const { clock, draws, followers, pending } = world;
  await clock.runStep(step);
  if (followers.all.size) await followers.tick();
  if (pending.posted) {
    pending.posted = false;
    await realm.idle();
  }
  for (const hook of world.afterStep) {
    const work = hook(full);
    if (work) await work;
  }
  if (draws.mustComposite && (realm.isWindow || draws.drawing)) {
    draws.mustComposite = false;
    await realm.realFrame();
  }
}

/** @param {Realm} realm @param {Settings} settings @param {() => void} announce @returns {World} */
function createWorld(realm, settings, announce) {
  const { g, isWindow, pin } = realm;
  let [seed, step] = [g === g.top ? settings.seed : `${settings.seed}/frame`, 0];
  if (!isWindow && g.name.startsWith(settings.token)) {
    const birth = JSON.parse(g.name.slice(settings.token.length));
    [seed, step] = birth;
    pin(g, "name", () => birth[2]);
  }
  const clock = createClock(realm, settings.stepsPerSecond, step);
  const draws = createDraws(clock);
  return {
    settings,
    clock,
    draws,
    shadows: createShadows(clock),
    chance: createChance(seed),
    pending: createPending(realm, announce),
    followers: createFollowers(realm, clock, draws),
    stage: createStage(),
    pointer: createPointer(clock),
    roots: new Map(),
    canvases: new WeakMap(),
    afterStep: [],
    onRender: [],
    live: null,
    playbacks: new WeakMap(),
    webgpu: { device: false, submitted: false },
    usesSmil: false,
    builtIns: realm.builtIns,
    console: new Set(),
    failedModules: new Set(),
  };
}

/**
 * The world of the frame around this one, if it has our origin. It is asked for with an event
 * whose name the page does not know.
 * @param {any} g @param {string} token @returns {World | null}
 */
function parentWorld(g, token) {
  if (!g.frameElement) return null;
  const question = Object.assign(new Event(token), { world: null });
  EventTarget.prototype.dispatchEvent.call(g.parent, question);
  return question.world;
}

/**
 * Each probe's scripts add a function here, under the probe's name, that makes its controls.
 * The scout calls a control named `note` twice a second.
 * @type {Record<string, (realm: Realm, world: World) => Record<string, any>>}
 */
const probes = {};

/**
 * Runs each control with the original built-ins, and sends back what it returns as JSON.
 * @param {Realm} realm @param {Record<string, any>} controls
 */
function callable({ builtIns }, controls) {
  /** @param {string} path such as "island.survey.take" @param {unknown[]} args */
  async function call(path, args) {
    builtIns.restore();
    try {
      const control = path.split(".").reduce((within, name) => within[name], controls);
      const result = Reflect.apply(/** @type {any} */ (control), null, args);
      return JSON.stringify((result instanceof Promise ? await result : result) ?? null);
    } finally {
      builtIns.giveBack();
    }
  }
  // The browser awaits the result through its `then`, which the page may have replaced.
  const then = Object.getOwnPropertyDescriptor(Promise.prototype, "then") ?? {};
  Object.setPrototypeOf(then, null);
  return (/** @type {string} */ path, /** @type {unknown[]} */ args) => {
    const promise = call(path, args);
    // biome-ignore lint/suspicious/noThenProperty: it is a promise
    if (builtIns.overwritten) Reflect.defineProperty(promise, "then", then);
    return promise;
  };
}

/** A note on a scene that cannot be read is left out. @param {() => unknown} note */
function takeNote(note) {
  try {
    return JSON.parse(JSON.stringify(note()));
  } catch {
    return null;
  }
}

/** Whether a node has a property of its own in place of one that we use. @param {World} world */
function hidesMembers(world) {
  const used = new Set(world.settings.usedNames);
  return [...rootsOf(world), ...selectAll(world, "*")].some((node) =>
    Object.getOwnPropertyNames(node).some(
      (name) => used.has(name) && name in Object.getPrototypeOf(node),
    ),
  );
}

/** Whether the picture may change though we run none of the page's code. @param {World} world */
function changesByItself(world) {
  const animations = rootsOf(world).flatMap((root) => listIn(root, "getAnimations"));
  return (
    world.usesSmil ||
    world.followers.all.size > 0 ||
    animations.some((animation) => animation.playState === "running") ||
    selectAll(world, "video, audio, marquee, progress, :focus").length > 0
  );
}

/** @param {Realm} realm @param {World} world */
function createControls(realm, world) {
  const { clock, draws, followers, pending, shadows, stage } = world;
  const ofProbes = Object.entries(probes).map(([name, create]) => [name, create(realm, world)]);
  const noteTakers = /** @type {any[]} */ (ofProbes).filter(([, controls]) => controls.note);
  return Object.freeze({
    __proto__: null,
    ...Object.fromEntries(ofProbes),
    /**
     * Steps up to `to`, or until a frame is drawn or some slow work has begun.
     * @param {{to: number, full: boolean, draw: number[], shade?: number[], notesEvery: number, staging: Staging}} order
     */
    async advance({ to, full, draw, shade = [], notesEvery, staging }) {
      const notes = [];
      stage.wanted = staging;
      do {
        const step = clock.step + 1;
        draws.drawing = draw.includes(step);
        shadows.drawing = shade.includes(step);
        await takeStep(realm, world, step, full && step === to);
        if (notesEvery && step % notesEvery === 0) {
          for (const [name, { note }] of noteTakers) notes.push({ [name]: takeNote(note) });
        }
      } while (clock.step < to && !pending.busy() && draws.drawnStep < clock.step);
      await realm.idle();
      return { step: clock.step, busy: pending.busy(), notes };
    },
    /** Lets the browser finish what it has queued, and says how the slow work stands. */
    async settle() {
      await realm.idle();
      return { busy: pending.busy(), ready: pending.ready() };
    },
    release: pending.release,
    /** Gets all that was drawn on screen, and says what should have been drawn and was not. */
    async present() {
      await followers.tick(true);
      return {
        drew: draws.drew,
        idle: clock.nextDue() === Infinity && !pending.busy() && !changesByItself(world),
        missed: draws.takeMissed(),
        missedShadows: shadows.takeMissed(),
        cameraHeld: stage.cameraHeld,
        skippedOffScreen: draws.skippedOffScreen,
      };
    },
    show: createViews(world),
    overwritten: () => realm.builtIns.overwritten || hidesMembers(world),
    report: () => ({
      drew: draws.drew,
      lacksWebGPU: draws.asked.webgpuInVain && !draws.asked.webgl,
      webgpu: world.webgpu,
      usesSmil: world.usesSmil,
      skippedOffScreen: draws.skippedOffScreen,
      heaviest: draws.heaviest,
      shadowRequests: shadows.requests,
      console: [...world.console],
      failedModules: [...world.failedModules],
    }),
  });
}

/** @param {Settings} settings */
function install(settings) {
  const inherited = parentWorld(globalThis, settings.token);
  const realm = createRealm(inherited?.builtIns ?? createBuiltIns(settings.usedNames));
  const { g, isWindow, listen } = realm;
  const tell = g[settings.binding] ?? (() => {});
  delete g[settings.binding];

  const world = inherited ?? createWorld(realm, settings, () => tell("ready"));
  const leads = isWindow && g === g.top;
  if (!inherited) world.draws.drawing = settings.drawWhileLoading;
  if (!inherited && !leads) followLeader(realm, world);
  if (isWindow) listen(g, settings.token, (question) => (question.world = world));

  leadFollowers(realm, world);
  pinChance(realm, world);
  pinTimers(realm, world);
  pinDates(realm, world);
  pinTimings(realm, world);
  if (isWindow) renderSound(realm, world);
  followWebGPU(realm, world);
  holdSlowWork(realm, world, tell);
  playVisitor(realm, world);
  followCanvases(realm, world);
  interceptWebGL(realm, world);
  interceptThree(realm, world);
  if (isWindow) {
    followDocument(realm, world);
    driveAnimations(realm, world);
    driveSmil(realm, world);
    playMedia(realm, world);
    lockPointer(realm, world);
  }
  realm.builtIns.record(g);
  return leads ? callable(realm, createControls(realm, world)) : null;
}
