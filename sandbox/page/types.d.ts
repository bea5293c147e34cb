// What the page scripts share. They are joined into one function, so they see each other's names.

/** Chosen by the grader for one cold run. */
interface Settings {
  seed: string;
  stepsPerSecond: number;
  epochMs: number;
  drawWhileLoading: boolean;
  /** Whether the browser lets SVG animate itself. */
  smil: boolean;
  fakeWebGPU: boolean;
  /** The property names that occur in our scripts. */
  usedNames: string[];
  /** Marks our own messages and events. Random, and never shown to the page. */
  token: string;
  /** The global through which we call the grader; removed before the page runs. */
  binding: string;
}

type BuiltIns = ReturnType<typeof createBuiltIns>;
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
  shadows: ReturnType<typeof createShadows>;
  followers: Followers;
  /** The documents and shadow roots, each with the realm that owns it. */
  roots: Map<Document | ShadowRoot, Realm>;
  canvases: WeakMap<object, CanvasUse>;
  /** Run after every step; `full` is true at the steps where loads may finish. */
  afterStep: ((full: boolean) => Promise<unknown> | undefined)[];
  /** Told of each three.js `render`, drawn or skipped. `nested` if it is within another. */
  onRender: ((live: Live, how: { target: any; nested: boolean }) => void)[];
  pointer: ReturnType<typeof createPointer>;
  /** The largest three.js scene drawn lately, with its camera and renderer. */
  live: Live | null;
  stage: ReturnType<typeof createStage>;
  builtIns: BuiltIns;
  /** How each audio or video element stands. */
  playbacks: WeakMap<object, Playback>;
  /** How far the page got with a fake WebGPU adapter. */
  webgpu: { device: boolean; submitted: boolean };
  usesSmil: boolean;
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

/** A call of a three.js renderer. */
interface Call {
  scene: any;
  camera: any;
  renderer: any;
}

interface Live extends Call {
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
