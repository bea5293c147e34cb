/** What the tracks probe asks of one run. */
interface TrackOrder {
  space: "auto" | "world" | "screen";
  steps: number[];
  colours: number[][];
  /** One letter for each colour with 5 bits a channel. */
  table: string;
  /** Whether the sampled steps are drawn, so that any canvas can be read. */
  drawn: boolean;
}

type Matcher = (red: number, green: number, blue: number) => number;

/** One mesh, line or instance that has a stated colour. */
interface TrackedPart {
  number: number;
  /** Parts of one kind have the same colour and geometry, and about the same size. */
  kind: string;
  node: any;
  /** Its world matrix without the last row, then its opacity; null while it is not shown. */
  now: number[] | null;
  sent: number[] | null;
  last: number[];
}

/** What is known of a node that has a geometry. `matches` and `parts` are by copy. */
interface TrackedNode {
  tried: Set<number>;
  matches: Map<number, number>;
  parts: Map<number, TrackedPart>;
  shape: number;
  stamp: string;
  reshaped: number;
}
