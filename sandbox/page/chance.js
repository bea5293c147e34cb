// Seeded randomness.

/**
 * A stream of 32-bit numbers: a small chaotic generator with a counter, keyed by any text.
 * @param {string} key
 */
function randomWords(key) {
  const { imul } = Math;
  let [a, b, c, count] = [0x9e3779b9, 0x243f6a88, 0xb7e15162, 1];
  const next = () => {
    const word = (((a + b) | 0) + count) | 0;
    count = (count + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + word) | 0;
    return word >>> 0;
  };
  for (let i = 0; i < key.length; i++) {
    c = imul(c ^ key.charCodeAt(i), 0x01000193);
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
