// Web Audio. A real context plays in real time, so the page is given an offline one in its guise,
// which is rendered one step at a time. Nobody hears it but the page's own analysers.

/** @param {Realm} realm @param {World} world */
function renderSound(realm, { clock, pending, playbacks, afterStep }) {
  const { g, wrap, wrapClass, pin, listen, dispatch } = realm;
  const { apply, construct } = Reflect;
  // An offline context keeps all that it renders, and has a thread. Past these it only keeps time.
  const [RENDERED_S, RENDERED_CONTEXTS] = [300, 8];
  const [SAMPLE_RATE, FRAMES_IN_A_BLOCK] = [44100, 128];
  const { OfflineAudioContext, GainNode, AudioBufferSourceNode, MediaStream, fetch } = g;
  const { suspend, resume, startRendering } = OfflineAudioContext.prototype;
  const [base, live] = [g.BaseAudioContext.prototype, g.AudioContext.prototype];
  const { decodeAudioData } = base;
  const { arrayBuffer } = g.Response.prototype;
  const nativeGetter = (/** @type {string} */ name) =>
    /** @type {Function} */ (Object.getOwnPropertyDescriptor(base, name)?.get);

  /**
   * @typedef {{element: any, output: any, url: string, buffer: any, source: any, seeks: number}} Feed
   * @typedef {{state: string, time: number, blocks: number, feeds: Feed[]}} Sound
   * @type {WeakMap<object, Sound>}
   */
  const sounds = new WeakMap();
  /** @type {Set<any>} */
  const rendered = new Set();
  let made = 0;

  wrapClass("AudioContext", (_, [options], newTarget) => {
    const rate = options?.sampleRate ?? SAMPLE_RATE;
    const context = construct(OfflineAudioContext, [2, RENDERED_S * rate, rate], newTarget);
    const blocks = ++made > RENDERED_CONTEXTS ? Infinity : 0;
    sounds.set(context, { state: "running", time: 0, blocks, feeds: [] });
    listen(context, "statechange", (event) => event.isTrusted && event.stopImmediatePropagation());
    rendered.add(context);
    return context;
  });

  for (const [name, field] of /** @type {const} */ ([
    ["state", "state"],
    ["currentTime", "time"],
  ])) {
    const get = nativeGetter(name);
    pin(base, name, (context) => sounds.get(context)?.[field] ?? apply(get, context, []));
  }
  for (const name of ["baseLatency", "outputLatency"]) pin(live, name, () => 0.01);
  pin(live, "sinkId", () => "");
  wrap(live, "getOutputTimestamp", (_, context) => ({
    contextTime: context.currentTime,
    performanceTime: clock.peek(),
  }));
  for (const [name, state] of [
    ["resume", "running"],
    ["suspend", "suspended"],
    ["close", "closed"],
  ]) {
    wrap(live, name, (_, context) => {
      const sound = /** @type {Sound} */ (sounds.get(context));
      if (sound.state === "closed") {
        return Promise.reject(new DOMException("The context is closed.", "InvalidStateError"));
      }
      return new Promise((resolve) =>
        pending.begin()(() => {
          const changes = sound.state !== state && sound.state !== "closed";
          if (changes) sound.state = state;
          resolve(undefined);
          if (changes) dispatch(context, new Event("statechange"));
        }),
      );
    });
  }

  // An offline context has no nodes for media. A gain node stands in for each.
  /** @type {Record<string, (context: any, given: any) => any>} */
  const mediaNodes = {
    MediaElementAudioSourceNode(context, element) {
      const output = Object.assign(new GainNode(context), { mediaElement: element });
      sounds
        .get(context)
        ?.feeds.push({ element, output, url: "", buffer: null, source: null, seeks: 0 });
      return output;
    },
    MediaStreamAudioSourceNode: (context, mediaStream) =>
      Object.assign(new GainNode(context), { mediaStream }),
    MediaStreamAudioDestinationNode: (context) =>
      Object.assign(new GainNode(context), { stream: new MediaStream() }),
  };
  for (const [kind, create] of Object.entries(mediaNodes)) {
    wrap(live, `create${kind.replace(/Audio|Node/g, "")}`, (_, context, [given]) =>
      create(context, given),
    );
    wrapClass(kind, (_, [context, options]) =>
      create(context, options?.mediaElement ?? options?.mediaStream),
    );
  }

  /** Plays into the graph what an element is playing. @param {any} context @param {Feed} feed */
  async function follow(context, feed) {
    const { element, output } = feed;
    const playback = playbacks.get(element);
    if (feed.source && !(playback?.started && playback.seeks === feed.seeks)) {
      feed.source.stop();
      feed.source = null;
    }
    if (!playback?.started) return;
    if (feed.url !== element.currentSrc) {
      [feed.url, feed.buffer] = [element.currentSrc, null];
      // A file from the network would wait for this very step to end.
      if (/^(data|blob):/.test(feed.url))
        await realm.wait((done) => load(context, feed).then(done, done));
    }
    output.gain.value = element.muted ? 0 : element.volume;
    if (feed.source || !feed.buffer) return;
    const { playbackRate } = element;
    feed.source = new AudioBufferSourceNode(context, { buffer: feed.buffer, playbackRate });
    feed.seeks = playback.seeks;
    feed.source.connect(output);
    feed.source.start(0, playback.time);
  }

  /** @param {any} context @param {Feed} feed */
  async function load(context, feed) {
    const bytes = await apply(arrayBuffer, await apply(fetch, g, [feed.url]), []);
    feed.buffer = await apply(decodeAudioData, context, [bytes]);
  }

  async function render() {
    for (const context of [...rendered]) {
      const sound = /** @type {Sound} */ (sounds.get(context));
      if (sound.state === "closed") rendered.delete(context);
      if (sound.state !== "running") continue;
      sound.time += clock.timeOf(1) / 1000;
      const blocks = Math.floor((sound.time * context.sampleRate) / FRAMES_IN_A_BLOCK);
      if (blocks <= sound.blocks || sound.time > RENDERED_S - 1) continue;
      for (const feed of sound.feeds) await follow(context, feed);
      const paused = apply(suspend, context, [
        ((blocks - 0.5) * FRAMES_IN_A_BLOCK) / context.sampleRate,
      ]);
      const running = apply(sound.blocks ? resume : startRendering, context, []);
      sound.blocks = blocks;
      await realm.wait((done) => {
        paused.then(done, done);
        running.catch(done);
      });
    }
    await realm.idle(); // for the sources' `ended` events
  }
  afterStep.push(() => (rendered.size && realm.alive() ? render() : undefined));

  // The browser adds up a node's inputs in any order, which changes the last digits.
  for (const [kind, perUnit, lowest] of /** @type {const} */ ([
    ["TimeDomain", 1024, -Infinity],
    ["Frequency", 4, -100],
  ])) {
    wrap(g.AnalyserNode.prototype, `getFloat${kind}Data`, (original, analyser, [values]) => {
      apply(original, analyser, [values]);
      for (let i = 0; i < values.length; i++) {
        const rounded = Math.round(values[i] * perUnit) / perUnit + 0;
        values[i] = values[i] === -Infinity ? -Infinity : Math.max(rounded, lowest);
      }
    });
  }
}
