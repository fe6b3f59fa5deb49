import type { Relay } from "../../server/relay.js";
import { Ticker } from "../../server/ticker.js";
import { storedReadings } from "../../store/fleet.js";
import type { Progress } from "./progress.js";

const LOOK_MS = 100;

/**
 * A demo cannot wait ten minutes. It closes a round once the relay has every reading, or once the
 * devices have stopped, as they do when their journals are full.
 */
export function closeRoundsEarly(
  relay: Relay,
  progress: Progress,
  total: number,
  devices: number,
): Ticker {
  const patience = 5 + devices / 2;
  let [last, still] = ["", 0];
  return new Ticker(async () => {
    const stored = await storedReadings(relay.store);
    const now = `${progress.recorded} ${stored}`;
    [last, still] = [now, now === last ? still + 1 : 0];
    if (stored >= total || still > patience) relay.hurryRound();
    return false;
  }, LOOK_MS);
}
