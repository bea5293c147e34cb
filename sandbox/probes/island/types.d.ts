type Parts = ReturnType<typeof createParts>;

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
