import type { Device } from "./device/device.js";
import type { Sender } from "./sender/sender.js";

/**
 * What the relay keeps for one address, and locks as a whole. Every address has a sender. The
 * relay's own accounts, such as the treasury, have no device.
 */
export interface Account {
  readonly sender: Sender;
  readonly device: Device | undefined;
}
