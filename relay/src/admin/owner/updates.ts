// A policy update has three steps. Preparing and submitting need the database, and signing the key.

import { UserError } from "../../common/errors.js";
import { aggregatorOf, type ChainState } from "../../domain/context.js";
import type { ExternalSigner } from "../../eth/external-signer.js";
import { NotFoundError } from "../../evidence/final-batch.js";
import type { Hex } from "../../protocol/bytes.js";
import type { SigningKey } from "../../protocol/keys.js";
import {
  decodePolicy,
  encodePolicy,
  type Policy,
  PolicyFlag,
  policyDigests,
  policyTypedData,
} from "../../protocol/policy.js";
import { findChain } from "../../store/chain-state.js";
import { markRetiring } from "../../store/enrolment.js";
import { type PolicyState, policyStates, queuePolicies } from "../../store/policies.js";
import type { Store } from "../../store/store.js";

export type OwnerKey = SigningKey | ExternalSigner;
type Format = Policy["format"];

/** One policy for some devices, in the format that each one's firmware takes. */
export interface Update {
  policy: Policy;
  devices: { address: Hex; format: Format }[];
}

export interface SignedUpdate extends Update {
  signer: Hex;
  /** One for each device. */
  signatures: Buffer[];
}

/** Where the devices that an update leaves out stand. */
export interface Omissions {
  /** How many have taken this policy, and how many have it queued. */
  taken: number;
  queued: number;
  /** Why each of the rest cannot take it. */
  objections: string[];
}

/** The one who will sign, if that is known yet. */
type Signatory = { address: Hex; signsFormat1: boolean };

const signatoryOf = (key: OwnerKey): Signatory => ({
  address: key.address,
  signsFormat1: "sign" in key,
});

/** Works out something of a policy once for each format that is asked for. */
export function byFormat<T>(policy: Policy, make: (bytes: Buffer) => T): (format: Format) => T {
  const made: Partial<Record<Format, T>> = {};
  return (format) => {
    made[format] ??= make(encodePolicy({ ...policy, format }));
    return made[format];
  };
}

/** A fleet has few policies, so each is decoded once. */
function storedPolicies(): (state: PolicyState) => Policy | undefined {
  const decoded = new Map<string, Policy>();
  return ({ policy, queued, reported }) => {
    if (!policy || queued < reported) return undefined;
    const key = policy.toString("latin1");
    return decoded.get(key) ?? decoded.set(key, decodePolicy(policy)).get(key);
  };
}

/** A poll names the relay key only if its firmware takes format 2. All firmware takes format 1. */
const formatFor = ({ relayPrefix, reported }: PolicyState, current?: Policy): Format =>
  relayPrefix || (reported === 0 && current?.format === 2) ? 2 : 1;

/** A device ignores a bad update without a word, so its reasons are checked here. */
function objectionTo(
  policy: Policy,
  state: PolicyState,
  current: Policy | undefined,
  signatory?: Signatory,
): string | undefined {
  const { address, owner, queued, reported } = state;
  // A revoked device may still retire, which is how its balance comes back.
  if (!(policy.flags & PolicyFlag.retire)) {
    if (state.retiredAt) return `${address} was told to retire; repeat etch device retire instead`;
    if (state.revokedAt) return `${address} is revoked, so the relay will not talk to it`;
  }
  if (owner && signatory && owner !== signatory.address) {
    return `the owner of ${address} is ${owner}, but this key is ${signatory.address}`;
  }
  if (policy.version <= Math.max(queued, reported)) {
    const claim =
      reported > queued
        ? `says that it is at policy version ${reported}`
        : `is at policy version ${queued}`;
    return `${address} ${claim}; an update needs a higher one`;
  }
  if (current && current.chainId !== policy.chainId) {
    return `${address} is on chain ${current.chainId}, which no update can change`;
  }
  if (formatFor(state, current) === 2) return undefined;
  const old = `${address} has not shown firmware that takes policy format 2`;
  if (policy.aggregator) return `${old}, which an aggregator needs`;
  return signatory?.signsFormat1 === false
    ? `${old}, and only a keystore can sign format 1`
    : undefined;
}

function survey(policy: Policy, states: PolicyState[], signatory?: Signatory) {
  const update: Update = { policy, devices: [] };
  const omissions: Omissions = { taken: 0, queued: 0, objections: [] };
  const [currentOf, bytesIn] = [storedPolicies(), byFormat(policy, (bytes) => bytes)];
  for (const state of states) {
    const current = currentOf(state);
    const mayBeSame = current && current.aggregator === policy.aggregator && !state.revokedAt;
    if (mayBeSame && state.policy?.equals(bytesIn(current.format))) {
      omissions[state.reported === policy.version ? "taken" : "queued"]++;
      continue;
    }
    const objection = objectionTo(policy, state, current, signatory);
    if (objection) omissions.objections.push(objection);
    else update.devices.push({ address: state.address, format: formatFor(state, current) });
  }
  return { update, omissions };
}

async function statesOf(store: Store, addresses: Hex[]): Promise<PolicyState[]> {
  const states = await policyStates(store, addresses);
  const known = new Set(states.map(({ address }) => address));
  const stranger = addresses.find((address) => !known.has(address));
  if (stranger) throw new NotFoundError(`${stranger} is not enrolled`);
  return states;
}

/** An update that no device can take is a mistake, and not a matter of a few odd devices. */
function checkSomeFit({ devices }: Update, { taken, queued, objections }: Omissions): void {
  if (objections[0] && devices.length + taken + queued === 0) throw new UserError(objections[0]);
}

/** Each device that is named must be able to take it. Of "all", those that cannot are left out. */
export async function prepareUpdate(
  store: Store,
  devices: Hex[] | "all",
  policy: Policy,
  key?: OwnerKey,
) {
  const states = await (devices === "all" ? policyStates(store) : statesOf(store, devices));
  const { update, omissions } = survey(policy, states, key && signatoryOf(key));
  if (devices !== "all" && omissions.objections[0]) throw new UserError(omissions.objections[0]);
  checkSomeFit(update, omissions);
  return { update, omissions };
}

/** A device that was revoked or retiring may have missed a change of keys, and could never finish. */
function withPresentKeys(policy: Policy, chain?: ChainState): Policy {
  if (!chain) return policy;
  const isClosed = aggregatorOf(chain, policy.aggregator ?? null)?.term === "closed";
  const open = chain.aggregators.findLast(({ term }) => term === "open")?.address;
  return { ...policy, relay: chain.relay, ...(isClosed && { aggregator: open }) };
}

/** The last policy, which has a device end its stream and return its balance. May be repeated. */
export async function prepareRetirement(store: Store, device: Hex, given?: Policy, key?: OwnerKey) {
  const [state] = (await statesOf(store, [device])) as [PolicyState];
  const stored = storedPolicies()(state);
  const base = stored ?? given;
  if (!base) throw new UserError(`the relay does not know the policy of ${device}; give --policy`);
  const version = Math.max(state.queued, state.reported, base.version) + 1;
  const served = withPresentKeys(base, await findChain(store));
  const policy = { ...served, version, flags: base.flags | PolicyFlag.retire };
  const { update, omissions } = survey(
    policy,
    [{ ...state, owner: base.owner }],
    key && signatoryOf(key),
  );
  checkSomeFit(update, omissions);
  const isServed = served.relay === base.relay && served.aggregator === base.aggregator;
  if (!stored || !(stored.flags & PolicyFlag.retire) || !isServed) return update;
  // An earlier run may have stopped before this, or the device been revoked since.
  if ((state.retiredAt ?? 0) <= (state.revokedAt ?? 0)) await markRetiring(store, device);
  return { policy: stored, devices: [] };
}

export async function signUpdate(update: Update, key: OwnerKey): Promise<SignedUpdate> {
  const { policy, devices } = update;
  const digestsIn = byFormat(policy, policyDigests);
  const signed: SignedUpdate = { policy, devices: [], signer: key.address, signatures: [] };
  for (const device of devices) {
    const { address, format } = device;
    const digest = digestsIn(format)(address);
    if ("sign" in key) signed.signatures.push(key.sign(digest));
    else if (format === 1) continue;
    else signed.signatures.push(await key.signTypedData(policyTypedData(address, policy), digest));
    signed.devices.push(device);
  }
  return signed;
}

/** Leaves an update for the relay to deliver. */
export async function queueUpdate(store: Store, { policy, devices, signatures }: SignedUpdate) {
  for (const wanted of [1, 2] as const) {
    const share = devices.flatMap(({ address, format }, i) =>
      format === wanted ? { device: address, signature: signatures[i] as Buffer } : [],
    );
    if (share[0]) await queuePolicies(store, encodePolicy({ ...policy, format: wanted }), share);
  }
  if (!(policy.flags & PolicyFlag.retire)) return;
  for (const { address } of devices) await markRetiring(store, address);
}

/** Queues an update that was signed elsewhere, for those of its devices that can still take it. */
export async function submitUpdate(store: Store, signed: SignedUpdate) {
  const states = await statesOf(
    store,
    signed.devices.map(({ address }) => address),
  );
  const { update, omissions } = survey(signed.policy, states, {
    address: signed.signer,
    signsFormat1: true,
  });
  checkSomeFit(update, omissions);
  const due = new Set(update.devices.map(({ address }) => address));
  const isDue = (_: unknown, i: number) => due.has(signed.devices[i]?.address as Hex);
  const [devices, signatures] = [signed.devices.filter(isDue), signed.signatures.filter(isDue)];
  await queueUpdate(store, { ...signed, devices, signatures });
  return { update, omissions };
}

/** All three steps on one machine. */
export async function updatePolicy(
  store: Store,
  devices: Hex[] | "all",
  policy: Policy,
  key: OwnerKey,
) {
  const prepared = await prepareUpdate(store, devices, policy, key);
  await queueUpdate(store, await signUpdate(prepared.update, key));
  return prepared;
}

/** Returns the device's last policy. */
export async function retire(
  store: Store,
  device: Hex,
  key: OwnerKey,
  current?: Policy,
): Promise<Policy> {
  const update = await prepareRetirement(store, device, current, key);
  await queueUpdate(store, await signUpdate(update, key));
  return update.policy;
}
