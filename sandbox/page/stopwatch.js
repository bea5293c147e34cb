// The time that passes while the page's own code runs. Real time would differ from run to run, so
// it is counted in readings of the clock: a page that keeps looking sees it move.

/** @param {number} startMs */
function createStopwatch(startMs) {
  // While a page sets itself up, each of its first readings is a millisecond after the last.
  const [STARTING_MS, STARTING_READS] = [1, 10];
  // Otherwise a step's first readings cost next to nothing.
  const [FREE_MS, FREE_READS, FEWEST_FREE_READS] = [0.0001, 16, 2];
  // Further ones are taken for a loop that works until a deadline. The first such loops get many
  // turns, as a loader needs; one that goes on for ever gets fewer, so that its CPU time lasts.
  const [FIRST_TURN_MS, LATE_TURN_MS, TURNS_TO_DOUBLE] = [0.01, 0.25, 5000];
  // Past the longest likely frame budget, only a page that does nothing but wait moves the clock.
  const [LONGEST_BUDGET_MS, WAITING_READS] = [100, 50000];
  // A page that reads the clock once for each of its objects must not be hurried. So the next step
  // gets more free readings than this one used; if it outruns them twice more, it has a deadline.
  const [RAISES, STEPS_BEFORE_RAISING_AGAIN] = [2, 60];

  let state = { at: startMs, spent: 0, reads: 0, turns: 0, fresh: false };
  let startingReads = STARTING_READS;
  let [free, overruns] = [FREE_READS, 0];

  function cost() {
    if (state.fresh) return 0;
    if (startingReads > 0) return startingReads-- === STARTING_READS ? FREE_MS : STARTING_MS;
    if (state.reads <= free) return FREE_MS;
    if (state.reads > free + WAITING_READS) return FIRST_TURN_MS;
    if (state.spent > LONGEST_BUDGET_MS) return FREE_MS;
    return Math.min(LATE_TURN_MS, FIRST_TURN_MS * 2 ** Math.floor(state.turns++ / TURNS_TO_DOUBLE));
  }

  return {
    /** The time, for our own use. */
    peek: () => state.at,
    /** The time, as the page reads it. */
    read() {
      state.reads++;
      const ms = cost();
      state.fresh = false;
      state.spent += ms;
      state.at += ms;
      return state.at;
    },
    /** Moves on to an instant, unless the page's work has already passed it. @param {number} ms */
    reach(ms) {
      if (ms <= state.at) return;
      state.at = ms;
      state.fresh = true;
    },
    /** The page is setting something up, in a later step than its first. */
    startAgain() {
      state.fresh = false;
      startingReads ||= STARTING_READS - 1;
    },
    /** Learns from the step that has ended. @param {boolean} wasFirst */
    endStep(wasFirst) {
      const { reads, spent } = state;
      if (reads > free && !wasFirst) {
        const raiseAgain = overruns > RAISES && spent > LONGEST_BUDGET_MS;
        overruns = raiseAgain || overruns >= STEPS_BEFORE_RAISING_AGAIN ? 1 : overruns + 1;
        free = overruns <= RAISES ? Math.ceil(1.25 * reads) + FREE_READS : FEWEST_FREE_READS;
      } else if (reads > FREE_READS && reads > free / 4) overruns = 0;
      state.reads = state.spent = startingReads = 0;
    },
    /**
     * Runs `work` and forgets its readings, which depend on the frames that we let the page draw.
     * @template T @param {() => T} work
     */
    aside(work) {
      const before = state;
      const left = startingReads;
      state = { ...state };
      try {
        return work();
      } finally {
        state = before;
        startingReads = left;
      }
    },
  };
}
