// Seeded randomness.

/**
 * A stream of 32-bit numbers: a small chaotic generator with a counter, keyed by any text.
 * @param {string} key
 */
function randomWords(key) {
  const { imul } = Math;
  const state = new Int32Array([0x9e3779b9, 0x243f6a88, 0xb7e15162, 1]);
  const next = () => {
    const b = state[1];
    const c = state[2];
    const word = (state[0] + b + state[3]++) | 0;
    state[0] = b ^ (b >>> 9);
    state[1] = c + (c << 3);
    state[2] = ((c << 21) | (c >>> 11)) + word;
    return word;
  };
  for (let i = 0; i < key.length; i++) {
    state[2] = imul(state[2] ^ key.charCodeAt(i), 0x01000193);
    next();
  }
  for (let i = 0; i < 16; i++) next();
  return next;
}

/** @param {string} seed */
function createChance(seed) {
  const own = randomWords(seed);
  let current = own;
  let asideStep = -1;
  let asideWords = own;
  return {
    seed,
    word: () => current(),
    /**
     * Runs `work` on a stream of its own. three.js takes UUIDs from Math.random as it draws, and
     * what the page gets must not depend on which frames we let it draw.
     * @template T @param {number} step @param {() => T} work
     */
    aside(step, work) {
      if (step !== asideStep) [asideStep, asideWords] = [step, randomWords(`${seed}@${step}`)];
      const before = current;
      current = asideWords;
      try {
        return work();
      } finally {
        current = before;
      }
    },
  };
}

/** @param {Realm} realm @param {World} world */
function pinChance({ g, wrap }, { chance: { word } }) {
  g.Math.random = {
    random: () => ((word() >>> 5) * 2 ** 26 + (word() >>> 6)) / 2 ** 53,
  }.random;

  wrap(g.Crypto.prototype, "getRandomValues", (original, self, args) => {
    const array = Reflect.apply(original, self, args); // for its errors
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    for (let i = 0; i < bytes.length; i++) bytes[i] = word();
    return array;
  });
  wrap(g.Crypto.prototype, "randomUUID", () =>
    "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (place) =>
      (place === "x" ? word() & 15 : 8 + (word() & 3)).toString(16),
    ),
  );
}
