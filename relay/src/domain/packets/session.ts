// Which signed messages are fresh. Each challenge opens one session, and that ends the one before.
import type { Hex } from "../../protocol/bytes.js";
import { type Binding, type Envelope, isSignedFor } from "../../protocol/packets.js";

/** One device's. It is stored as JSON. */
export interface Sessions {
  /** The challenge that will open the next session. */
  offered?: Hex;
  current?: Omit<Binding, "device">;
}

export function offerChallenge(sessions: Sessions, newChallenge: () => Hex): Hex {
  sessions.offered ??= newChallenge();
  return sessions.offered;
}

/** Takes an envelope once, and none after a later one. "unknown" calls for a challenge. */
export function admit(
  sessions: Sessions,
  device: Hex,
  envelope: Envelope,
): Binding | "stale" | "unknown" {
  const { session, sequence } = envelope;
  const current = sessions.current?.session === session ? sessions.current : undefined;
  if (current && sequence <= current.sequence) return "stale";
  const challenge = current?.challenge ?? sessions.offered;
  if (!challenge || !isSignedFor({ device, challenge, session, sequence }, envelope)) {
    return "unknown";
  }
  if (!current) sessions.offered = undefined;
  sessions.current = { challenge, session, sequence };
  return { device, ...sessions.current };
}
