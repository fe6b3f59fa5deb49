import { test } from "node:test";
import fc from "fast-check";
import { UserError } from "../../../relay/src/common/errors.js";
import { MalformedError } from "../../../relay/src/protocol/bytes.js";
import { damagedText } from "./inputs.js";

const seconds = Number(process.env.FUZZ_SECONDS ?? 0);
/** One input that takes this long has hung. */
const RUN_LIMIT_MS = 240_000;

/** One seeded round in `make test`; with FUZZ_SECONDS, fresh rounds until that time is up. */
export function fuzz<T>(name: string, runsInRound: number, property: fc.IRawProperty<T>): void {
  test(name, async (t) => {
    const deadline = Date.now() + 1000 * seconds;
    const round = { numRuns: runsInRound, timeout: RUN_LIMIT_MS, ...(!seconds && { seed: 1 }) };
    let runs = 0;
    do {
      await fc.assert(property, round);
      runs += runsInRound;
    } while (Date.now() < deadline);
    t.diagnostic(`${runs} runs`);
  });
}

/** Undefined if it refuses its input in the one way that it may. */
export function attempt<T>(
  parse: () => T,
  refusal: new (message: string) => Error = MalformedError,
): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof refusal) return undefined;
    throw error;
  }
}

/** `use` must take the sound text. It may refuse a damaged one, with a message for the user. */
export function fuzzText(
  name: string,
  sound: string,
  use: (text: string) => Promise<unknown>,
): void {
  test(`the sound text for "${name}" is taken`, async () => void (await use(sound)));
  const property = fc.asyncProperty(damagedText(sound), async (text) => {
    await use(text).catch((error) => error instanceof UserError || Promise.reject(error));
  });
  fuzz(name, 100, property);
}
