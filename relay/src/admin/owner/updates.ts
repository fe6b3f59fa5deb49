// Signs policy updates and leaves them for the relay to deliver.

import { UserError } from "../../common/errors.js";
import { NotFoundError } from "../../evidence/final-batch.js";
import type { Hex } from "../../protocol/bytes.js";
import type { SigningKey } from "../../protocol/keys.js";
import {
  decodePolicy,
  encodePolicy,
  type Policy,
  PolicyFlag,
  policyDigest,
} from "../../protocol/policy.js";
import { findEnrolment, markRetiring, queuePolicy } from "../../store/enrolment.js";
import type { Store } from "../../store/store.js";

interface PolicyState {
  device: Hex;
  /** The latest that it has, or will have once it has taken what is queued. */
  version: number;
  owner: Hex | null;
  policy?: Policy;
  isRetiring: boolean;
}

async function policyStateOf(store: Store, device: Hex): Promise<PolicyState> {
  const row = await findEnrolment(store, device);
  if (!row) throw new NotFoundError(`${device} is not enrolled`);
  if (row.revokedAt) throw new UserError(`${device} is revoked, so the relay will not talk to it`);
  return {
    device,
    version: Math.max(row.queued, row.reported),
    owner: row.owner,
    policy: row.policy && row.queued >= row.reported ? decodePolicy(row.policy) : undefined,
    isRetiring: row.retiredAt !== null,
  };
}

/** A device ignores a bad update without a word, so its reasons are checked here. */
function checkUpdate(
  { device, version, owner, policy: current }: PolicyState,
  policy: Policy,
  key: SigningKey,
): void {
  if (owner && owner !== key.address) {
    throw new UserError(`the owner of ${device} is ${owner}, but this key is ${key.address}`);
  }
  if (policy.version <= version) {
    throw new UserError(`${device} is at policy version ${version}; an update needs a higher one`);
  }
  if (current && current.chainId !== policy.chainId) {
    throw new UserError(`${device} is on chain ${current.chainId}, which no update can change`);
  }
}

function signAndQueue(store: Store, device: Hex, policy: Policy, key: SigningKey): Promise<void> {
  const bytes = encodePolicy(policy);
  return queuePolicy(store, device, bytes, key.sign(policyDigest(device, bytes)));
}

/** Checks every device before it signs for any. Returns how many did not have the policy yet. */
export async function updatePolicy(
  store: Store,
  devices: Hex[],
  policy: Policy,
  key: SigningKey,
): Promise<number> {
  const bytes = encodePolicy(policy);
  const due: Hex[] = [];
  for (const device of devices) {
    const state = await policyStateOf(store, device);
    if (state.policy && encodePolicy(state.policy).equals(bytes)) continue;
    if (state.isRetiring) throw new UserError(`${device} was told to retire`);
    checkUpdate(state, policy, key);
    due.push(device);
  }
  for (const device of due) await signAndQueue(store, device, policy, key);
  return due.length;
}

/** Has a device end its stream and return its balance. Returns its last policy. May be repeated. */
export async function retire(
  store: Store,
  device: Hex,
  key: SigningKey,
  current?: Policy,
): Promise<Policy> {
  const state = await policyStateOf(store, device);
  const base = state.policy ?? current;
  if (!base) throw new UserError(`the relay does not know the policy of ${device}; give --policy`);
  const policy = {
    ...base,
    version: Math.max(state.version, base.version) + 1,
    flags: base.flags | PolicyFlag.retire,
  };
  checkUpdate({ ...state, owner: base.owner }, policy, key);
  if (!(state.policy && base.flags & PolicyFlag.retire))
    await signAndQueue(store, device, policy, key);
  if (!state.isRetiring) await markRetiring(store, device);
  return policy;
}
