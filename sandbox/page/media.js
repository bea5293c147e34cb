// Audio and video elements. The browser only loads and decodes: each stays paused, its position is
// counted on the pinned clock, and a video is taken to that position between steps.

/**
 * @typedef {object} Playback
 * @property {boolean} playing whether the page wants it to play
 * @property {boolean} started whether it has been told that it does
 * @property {boolean} ended
 * @property {number} time seconds from its start
 * @property {number} toldAt the time of its last `timeupdate` event
 * @property {number} seeks how often the page or a loop has moved it
 * @property {number} frames how many pictures it has shown
 * @property {number} shown the number, in its file, of the picture that it shows
 * @property {string[]} events those that the page has yet to get
 * @property {(() => void)[]} promises of `play`
 * @property {Map<number, Function>} frameCallbacks
 * @property {any} stream its `srcObject`
 * @property {any} picture the latest picture of that stream
 * @property {(() => void) | null} loaded ends the clock's wait for its file
 * @property {(() => void) | null} sought ends our wait for a picture
 */

/** @param {Realm} realm @param {World} world */
function playMedia(realm, world) {
  const { g, wrap, wrapClass, watch, pin, listen, dispatch } = realm;
  const { apply } = Reflect;
  const { clock, pending, playbacks } = world;
  const [PICTURES_PER_SECOND, TIMEUPDATE_S] = [30, 0.25];
  const [HAVE_CURRENT_DATA, HAVE_ENOUGH_DATA] = [2, 4];
  const LOADED = ["loadedmetadata", "loadeddata", "canplay", "canplaythrough"];
  const [media, video] = [g.HTMLMediaElement.prototype, g.HTMLVideoElement.prototype];
  const { OffscreenCanvas, MediaStream } = g;
  const { pause } = media;
  const native = {
    ...Object.getOwnPropertyDescriptors(video),
    ...Object.getOwnPropertyDescriptors(media),
  };
  const read = (/** @type {any} */ element, /** @type {string} */ name) =>
    apply(/** @type {Function} */ (native[name].get), element, []);
  /** The elements that have something to do in the next step. @type {Set<any>} */
  const active = new Set();
  /** The canvas behind each captured track. @type {WeakMap<object, any>} */
  const filmed = new WeakMap();
  let lastCallback = 0;

  /** @param {any} element @returns {Playback} */
  function playbackOf(element) {
    const known = playbacks.get(element);
    if (known) return known;
    /** @type {Playback} */
    const playback = {
      ...{ playing: false, started: false, ended: false, time: 0, toldAt: 0, seeks: 0 },
      ...{ frames: 0, shown: 0, events: [], promises: [], frameCallbacks: new Map() },
      ...{ stream: null, picture: null, loaded: null, sought: null },
    };
    playbacks.set(element, playback);
    // What the browser says of playing and seeking comes in real time, and is of our doing.
    const seen = new Set();
    for (const type of [...LOADED, "error", "emptied", ...OWN_EVENTS]) {
      listen(element, type, (event) => {
        if (!event.isTrusted) return;
        if (type === "emptied") seen.clear();
        else if (seen.has(type) || OWN_EVENTS.includes(type)) event.stopImmediatePropagation();
        else if (type !== "error") seen.add(type);
        const failed =
          type === "error" && (event.target === element || !event.target.nextElementSibling);
        if (failed || type === "canplaythrough") playback.loaded?.();
        if (failed || type === "seeked" || type === "emptied") playback.sought?.();
        if (type === "play") autoplay(element);
      });
    }
    return playback;
  }
  const OWN_EVENTS = "play playing pause ended seeking seeked timeupdate waiting".split(" ");

  /** @param {any} element @param {string[]} events */
  function queue(element, ...events) {
    playbackOf(element).events.push(...events);
    active.add(element);
  }

  /** @param {any} element */
  function start(element) {
    const playback = playbackOf(element);
    if (playback.ended) seek(element, 0);
    queue(element, ...(playback.playing ? [] : ["play"]));
    playback.playing = true;
  }

  /** @param {any} element */
  function autoplay(element) {
    apply(pause, element, []);
    playbackOf(element).shown = -1;
    start(element);
  }

  /** @param {any} element @param {number} time */
  function seek(element, time) {
    const playback = playbackOf(element);
    playback.time = playback.toldAt = Math.max(0, Math.min(time, element.duration || Infinity));
    playback.ended = false;
    playback.seeks++;
    queue(element, "seeking", "timeupdate", "seeked");
  }

  /** The clock stands still until the element's file has loaded. @param {any} element */
  function awaitFile(element) {
    const playback = playbackOf(element);
    playback.loaded?.();
    const hasFile = element.getAttribute("src") || element.querySelector("source[src]");
    if (!hasFile || element.readyState === HAVE_ENOUGH_DATA || element.error) return;
    element.preload = "auto";
    const finish = pending.begin();
    playback.loaded = () =>
      finish(() => element.autoplay && element.readyState && autoplay(element));
  }

  /** @param {any} element */
  function reload(element) {
    Object.assign(playbackOf(element), {
      playing: false,
      started: false,
      ended: false,
      time: 0,
      shown: 0,
    });
    awaitFile(element);
  }
  watch(media, "src", reload);
  wrap(media, "load", (original, element, args) => {
    apply(original, element, args);
    reload(element);
  });
  wrapClass("Audio", (make, args) => {
    const element = make(args);
    awaitFile(element);
    return element;
  });
  // `Audio` shares its prototype with the class that `wrapClass` has just displaced there.
  g.Audio.prototype.constructor = g.HTMLAudioElement;

  wrap(media, "play", (_, element) => {
    if (!playbacks.has(element)) awaitFile(element);
    start(element);
    return new Promise((resolve) => playbackOf(element).promises.push(() => resolve(undefined)));
  });
  wrap(media, "pause", (_, element) => {
    const playback = playbackOf(element);
    if (playback.playing) queue(element, "timeupdate", "pause");
    playback.playing = playback.started = false;
  });
  pin(media, "paused", (element) => !playbacks.get(element)?.playing);
  pin(media, "ended", (element) => playbacks.get(element)?.ended ?? false);
  pin(media, "seeking", (element) => playbacks.get(element)?.events.includes("seeked") ?? false);
  pin(
    media,
    "currentTime",
    (element) => playbacks.get(element)?.time ?? 0,
    (element, time) => seek(element, Number(time) || 0),
  );
  wrap(video, "requestVideoFrameCallback", (_, element, [callback]) => {
    playbackOf(element).frameCallbacks.set(++lastCallback, callback);
    return lastCallback;
  });
  wrap(video, "cancelVideoFrameCallback", (_, element, [id]) => {
    playbackOf(element).frameCallbacks.delete(id);
  });

  // A stream from a canvas would reach its video in real time, so we carry the pictures over.
  const { getVideoTracks } = MediaStream.prototype;
  wrap(g.HTMLCanvasElement.prototype, "captureStream", (original, canvas, args) => {
    const stream = apply(original, canvas, args);
    filmed.set(apply(getVideoTracks, stream, [])[0], canvas);
    return stream;
  });
  pin(
    media,
    "srcObject",
    (element) => playbacks.get(element)?.stream ?? null,
    (element, stream) => {
      reload(element);
      Object.assign(playbackOf(element), { stream, picture: null });
      active.add(element);
    },
  );
  /** @type {[any, string, (picture: any) => number][]} */
  const ofStreams = [
    [media, "readyState", () => HAVE_ENOUGH_DATA],
    [media, "duration", () => Infinity],
    [video, "videoWidth", (picture) => picture.width],
    [video, "videoHeight", (picture) => picture.height],
  ];
  for (const [owner, name, of] of ofStreams) {
    pin(owner, name, (element) => {
      const picture = playbacks.get(element)?.picture;
      return picture ? of(picture) : read(element, name);
    });
  }
  /** @type {[any, string[]][]} */
  const copiers = [
    [g, ["createImageBitmap"]],
    [g.CanvasRenderingContext2D.prototype, ["drawImage", "createPattern"]],
    [g.OffscreenCanvasRenderingContext2D.prototype, ["drawImage", "createPattern"]],
    [g.WebGLRenderingContext.prototype, ["texImage2D", "texSubImage2D"]],
    [g.WebGL2RenderingContext.prototype, ["texImage2D", "texSubImage2D"]],
  ];
  for (const [owner, names] of copiers) {
    for (const name of names) {
      realm.before(owner, name, (_, args) => {
        if (!active.size) return;
        for (let i = 0; i < args.length; i++) args[i] = playbacks.get(args[i])?.picture ?? args[i];
      });
    }
  }

  /** Copies the canvas's picture, and says whether there was one. @param {any} element */
  function film(element) {
    const playback = playbackOf(element);
    const track =
      playback.stream instanceof MediaStream && apply(getVideoTracks, playback.stream, [])[0];
    const canvas = track && filmed.get(track);
    if (!canvas?.width || !canvas.height || (playback.picture && !playback.playing)) return false;
    if (!playback.picture) queue(element, "durationchange", "resize", ...LOADED);
    if (!playback.picture && element.autoplay) start(element);
    playback.picture ??= new OffscreenCanvas(1, 1);
    Object.assign(playback.picture, { width: canvas.width, height: canvas.height });
    playback.picture.getContext("2d").drawImage(canvas, 0, 0);
    return true;
  }

  /** Has the browser decode the picture that is due, and says whether it is new. @param {any} element */
  async function decode(element) {
    const playback = playbackOf(element);
    const due = Math.floor(playback.time * PICTURES_PER_SECOND + 1e-6);
    if (!element.videoWidth || element.error || (due === playback.shown && playback.frames))
      return false;
    playback.shown = due;
    // A recording has no index, so it cannot be sought in until the browser knows its length.
    const times = [
      ...(element.duration === Infinity ? [1e9] : []),
      (due + 0.5) / PICTURES_PER_SECOND,
    ];
    for (const time of times) {
      apply(/** @type {Function} */ (native.currentTime.set), element, [time]);
      if (read(element, "seeking")) await realm.wait((done) => (playback.sought = done));
    }
    return true;
  }

  /** @param {any} element */
  function moveOn(element) {
    const playback = playbackOf(element);
    if (!playback.started) {
      playback.started = true;
      return queue(element, "playing");
    }
    playback.time += (element.playbackRate * clock.timeOf(1)) / 1000;
    if (playback.time >= element.duration) {
      if (element.loop) return seek(element, playback.time % element.duration || 0);
      Object.assign(playback, {
        time: element.duration,
        playing: false,
        started: false,
        ended: true,
      });
      queue(element, "timeupdate", "pause", "ended");
    } else if (playback.time - playback.toldAt >= TIMEUPDATE_S) {
      playback.toldAt = playback.time;
      queue(element, "timeupdate");
    }
  }

  /** @param {any} element */
  async function step(element) {
    const playback = playbackOf(element);
    const hasData = () => element.readyState >= HAVE_CURRENT_DATA;
    if (playback.playing && hasData()) moveOn(element);
    const isNew = playback.stream ? film(element) : hasData() && (await decode(element));
    // `play` succeeds even with nothing to play: a page is not at fault for having no sound file.
    const settled = !playback.stream || playback.started || !playback.picture;
    const calls = [
      ...playback.events.splice(0).map((type) => () => dispatch(element, new Event(type))),
      ...(settled ? playback.promises.splice(0) : []),
    ];
    if (isNew) {
      const now = clock.peek();
      const about = {
        ...{ presentationTime: now, expectedDisplayTime: now, mediaTime: playback.time },
        ...{
          width: element.videoWidth,
          height: element.videoHeight,
          presentedFrames: ++playback.frames,
        },
      };
      for (const callback of playback.frameCallbacks.values())
        calls.push(() => realm.invoke(callback, [now, about]));
      playback.frameCallbacks.clear();
    }
    if (!playback.stream && !(playback.playing && !element.error)) active.delete(element);
    for (const call of calls) {
      call();
      await realm.nextTask();
    }
  }

  const inDocument = ["audio", "video"].map((name) => g.document.getElementsByTagName(name));
  function findNew() {
    for (const element of inDocument.flatMap((elements) => [...elements])) {
      if (!playbacks.has(element)) awaitFile(element);
    }
  }
  listen(g, "DOMContentLoaded", findNew);
  listen(g, "loadstart", ({ target }) => {
    if (Object.prototype.isPrototypeOf.call(media, target) && !playbacks.has(target))
      awaitFile(target);
  });
  async function stepAll() {
    for (const element of [...active]) await step(element);
  }
  world.afterStep.push(() => {
    if (!realm.alive()) return undefined;
    findNew();
    return active.size ? stepAll() : undefined;
  });
}
