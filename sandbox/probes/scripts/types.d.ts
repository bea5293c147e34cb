/** How to draw a shot: from this camera, with this sun, and with the light of an earlier one. */
interface Staging {
  camera?: { world: number[]; projection: number[] } | null;
  sun?: { index: number; offset: number[] } | null;
  light?: "remember" | "recall" | null;
  /** The lights, in the scout's order, as they are to be. */
  lamps?: { kind: string; offset: number[]; intensity: number; colour: number[] }[];
  /** The lamps' intensities are shares of full light, the exposure is 1, and automatic shadows are off. */
  studio?: boolean;
  /** The camera was placed by the survey: it follows the land, and sees through fog. */
  surveyed?: boolean;
  /** Leave out what the survey saw travel, and clouds and mist that stand. */
  calm?: boolean;
  /** Draw only the moving things that are narrower than this. */
  specksUnder?: number;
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
