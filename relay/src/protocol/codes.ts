/** The numbers of docs/reviewers/protocol.md. */
export const DeviceState = {
  syncing: 1,
  ready: 2,
  noFunds: 3,
  overCeiling: 4,
  overBudget: 5,
  refused: 6,
  fault: 7,
  retired: 8,
} as const;

export const Reason = {
  none: 0,
  malformed: 1,
  notEnrolled: 2,
  wrongChain: 3,
  badSignature: 4,
  wrongSender: 5,
  wrongRoot: 6,
  wrongContract: 7,
  overLimit: 8,
  noFunds: 9,
  noNode: 10,
  commitsRevert: 11,
  cannotStore: 12,
} as const;

export const Outcome = { succeeded: 1, reverted: 2, nonceTaken: 3 } as const;

export const MAX_MESSAGE_SIZE = 1024;
/** The longest message, in its envelope. */
export const MAX_PACKET_SIZE = 1102;
export const MAX_CALL_SIZE = 131_072;
export const MAX_OUTCOMES = 8;

/** The name that one of the tables above gives to a number. */
export function nameOf(table: Record<string, number>, code: number): string {
  return Object.keys(table).find((name) => table[name] === code) ?? `${code}`;
}
