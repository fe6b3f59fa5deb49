export function blankTally(scenario: string) {
  return {
    scenario,
    runs: 0,
    lost: 0,
    duplicated: 0,
    /** Calls that were told a wrong outcome, or that the relay made fail. */
    false_outcomes: 0,
    /** Runs that broke any part of the promise, or made no progress. */
    failed: 0,
    readings: 0,
    /** Readings that an erased journal or a restored relay put past saving. */
    past_saving: 0,
  };
}

export type Tally = ReturnType<typeof blankTally>;
