// What the page scripts share. They are joined into one function, so they see each other's names.

/** Chosen by the grader for one cold run. */
interface Settings {
  seed: string;
  stepsPerSecond: number;
  epochMs: number;
  drawWhileLoading: boolean;
  /** Marks our own messages and events. Random, and never shown to the page. */
  token: string;
  /** The global through which we call the grader; removed before the page runs. */
  binding: string;
}

type Realm = ReturnType<typeof createRealm>;
type Clock = ReturnType<typeof createClock>;
type Pending = ReturnType<typeof createPending>;
type Draws = ReturnType<typeof createDraws>;
type Followers = ReturnType<typeof createFollowers>;
type Chance = ReturnType<typeof createChance>;

/** The state that frames of one origin share. A worker or a foreign frame has its own. */
interface World {
  settings: Settings;
  chance: Chance;
  clock: Clock;
  pending: Pending;
  draws: Draws;
  followers: Followers;
  /** The documents and shadow roots, each with the realm that owns it. */
  roots: Map<Document | ShadowRoot, Realm>;
  canvases: WeakMap<object, CanvasUse>;
  /** Run after every step; `full` is true at the steps where loads may finish. */
  afterStep: ((full: boolean) => Promise<unknown> | undefined)[];
  /** The largest three.js scene drawn lately, with its camera and renderer. */
  live: Live | null;
  stage: ReturnType<typeof createStage>;
  console: Set<string>;
  failedModules: Set<string>;
}

/** A canvas's kind of context and, if that is "2d", what has been drawn on it. */
interface CanvasUse {
  kind: string;
  context?: any;
  text?: boolean;
  boxes?: boolean;
  shapes?: boolean;
}

interface Live {
  scene: any;
  camera: any;
  renderer: any;
  census: Census;
  step: number;
}

interface Census {
  step: number;
  nodes: number;
  lights: any[];
  hooked: any[];
}

/** Something that is drawn to: a canvas, a framebuffer or a three.js render target. */
interface Surface {
  onScreen: boolean;
  steps: number;
  step: number;
  skipping: boolean;
}

/** How to draw a shot: from this camera, with this sun, and with the light of an earlier one. */
interface Staging {
  camera?: { world: number[]; projection: number[] } | null;
  sun?: { index: number; offset: number[] } | null;
  light?: "remember" | "recall" | null;
  /** The lights, in the scout's order, as they are to be. */
  lamps?: { kind: string; offset: number[]; intensity: number; colour: number[] }[];
  /** The lamps' intensities are shares of full light, and the exposure is 1. */
  studio?: boolean;
  /** The camera was placed by the survey: it follows the land, and sees through fog. */
  surveyed?: boolean;
  /** Leave out what the survey saw travel. */
  calm?: boolean;
  /** The light is that of the frame before, so its shadow maps still serve. */
  sameShadows?: boolean;
}

/** A material, as far as it decides a colour. */
interface Paint {
  colour: number[];
  emitted: number[];
  alpha: number;
  byVertex: boolean;
  texel: ((u: number, v: number) => number[]) | null;
  ownShader: boolean;
}

/** A mesh with its vertices and the box around them. */
interface Shape {
  node: any;
  vertices: Float32Array;
  centre: number[];
  size: number[];
}

/** Copy or vertex `i` of a node, which stands for `weight` like it. */
interface Mover {
  node: any;
  matrix: ArrayLike<number>;
  was: ArrayLike<number>;
  i: number;
  now: Float32Array;
  then: Float32Array;
  weight: number;
  group: number;
}
