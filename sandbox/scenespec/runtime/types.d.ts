// The scripts of this folder are joined into one module, after the imports of the two libraries.

declare const THREE: any;
declare const anime: any;

type Triple = [number, number, number];

/** A spec as `expansion.py` hands it over. */
interface Script {
  background: string;
  camera: { position: Triple; target: Triple; fov: number };
  lights: { id: string; type: string; intensity: number; color: string; position: Triple }[];
  objects: ScriptObject[];
  phases: { id: string; start: number; duration: number }[];
  actions: ScriptAction[];
  duration: number;
}

interface ScriptObject {
  id: string;
  cast_shadow: boolean;
  geometry: any;
  material: {
    color: string;
    emissive_intensity: number;
    roughness: number;
    metalness: number;
    opacity: number;
  };
  position: Triple;
  rotation: Triple;
  scale: Triple;
  /** Where its array puts it, from `position`. */
  place: Triple;
  parent: string | null;
  aim: string | null;
}

interface ScriptAction {
  type: string;
  targets: string[];
  start: number;
  span: number;
  stagger: number;
  easing: string;
  [parameter: string]: any;
}

/** All that actions can change. Angles are in degrees, and colours in sRGB levels. */
interface Posture {
  position: number[];
  rotation: number[];
  scale: number[];
  color: number[];
  opacity: number;
  intensity: number;
}

/** An object or a light, with its three.js node and its posture before any action. */
interface Actor {
  id: string;
  type: string;
  node: any;
  place: number[];
  first: Posture;
  aim: string | null;
}

interface Cast {
  scene: any;
  camera: any;
  bodies: Actor[];
  lamps: Actor[];
  actors: Map<string, Actor>;
}
