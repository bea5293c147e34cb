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
    chance: createChance(seed),
    pending: createPending(realm, announce),
    followers: createFollowers(realm, clock, draws),
    stage: createStage(),
    roots: new Map(),
    canvases: new WeakMap(),
    afterStep: [],
    live: null,
    console: new Set(),
    failedModules: new Set(),
  };
}

/**
 * The world of the frame around this one, if it has our origin. It is asked for with an event
 * whose name the page does not know.
 * @param {Realm} realm @param {string} token @returns {World | null}
 */
function parentWorld({ g, isWindow, dispatch }, token) {
  if (!isWindow || g === g.top || !g.frameElement) return null;
  const question = Object.assign(new Event(token), { world: null });
  dispatch(g.parent, question);
  return question.world;
}

/**
 * Each probe's scripts add a function here, under the probe's name, that makes its controls.
 * The scout calls a control named `note` twice a second.
 * @type {Record<string, (realm: Realm, world: World) => Record<string, any>>}
 */
const probes = {};

/** @param {Realm} realm @param {World} world */
function createControls(realm, world) {
  const { clock, draws, followers, pending, stage } = world;
  const ofProbes = Object.entries(probes).map(([name, create]) => [name, create(realm, world)]);
  const noteTakers = /** @type {any[]} */ (ofProbes).filter(([, controls]) => controls.note);
  return Object.freeze({
    __proto__: null,
    ...Object.fromEntries(ofProbes),
    /**
     * Steps up to `to`, or until a frame is drawn or some slow work has begun.
     * @param {{to: number, full: boolean, draw: number[], notesEvery: number, staging: Staging}} order
     */
    async advance({ to, full, draw, notesEvery, staging }) {
      const notes = [];
      stage.wanted = staging;
      do {
        const step = clock.step + 1;
        draws.drawing = draw.includes(step);
        await takeStep(realm, world, step, full && step === to);
        if (notesEvery && step % notesEvery === 0) {
          for (const [name, { note }] of noteTakers) notes.push({ [name]: note() });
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
      return { missed: draws.takeMissed(), cameraHeld: stage.cameraHeld };
    },
    show: createViews(world),
    report: () => ({
      drew: draws.drew,
      lacksWebGPU: draws.asked.webgpuInVain && !draws.asked.webgl,
      skippedOffScreen: draws.skippedOffScreen,
      heaviest: draws.heaviest,
      console: [...world.console],
      failedModules: [...world.failedModules],
    }),
  });
}

/** @param {Settings} settings */
function install(settings) {
  const realm = createRealm();
  const { g, isWindow, listen } = realm;
  const tell = g[settings.binding] ?? (() => {});
  delete g[settings.binding];

  const inherited = parentWorld(realm, settings.token);
  const world = inherited ?? createWorld(realm, settings, () => tell("ready"));
  const leads = isWindow && g === g.top;
  if (!inherited) world.draws.drawing = settings.drawWhileLoading;
  if (!inherited && !leads) followLeader(realm, world);
  if (isWindow) listen(g, settings.token, (question) => (question.world = world));

  leadFollowers(realm, world);
  pinChance(realm, world);
  pinTimers(realm, world);
  pinDates(realm, world);
  holdSlowWork(realm, world, tell);
  playVisitor(realm, world);
  followCanvases(realm, world);
  interceptWebGL(realm, world);
  interceptThree(realm, world);
  if (isWindow) {
    followDocument(realm, world);
    driveAnimations(realm, world);
  }
  return leads ? createControls(realm, world) : null;
}
