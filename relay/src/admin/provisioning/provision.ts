// The factory's one step. Each part checks before it acts, so that a run can be repeated.

import { UserError } from "../../common/errors.js";
import * as parse from "../../common/parse.js";
import { type Hex, NO_BYTES } from "../../protocol/bytes.js";
import { encodePolicy, type Policy } from "../../protocol/policy.js";
import { enrol, enrolmentsMatching, queuePolicy } from "../../store/enrolment.js";
import type { Store } from "../../store/store.js";
import type { Answer, DeviceShell } from "../../transport/serial/shell.js";
import { provisionCommand } from "../owner/policy.js";
import {
  type Certifier,
  installCertificate,
  issueCredential,
  uploadCommands,
} from "../pki/credential.js";

export interface Order {
  store: Store;
  policy: Policy;
  serial?: string;
  tls?: Certifier;
  /** Its TLS key is kept here, for a bridge to use on its behalf. */
  forBridge?: boolean;
  broker?: { host: string; port: number };
  fund?(address: Hex): Promise<void>;
  lock?: boolean;
}

/** What goes on the unit and in the factory's records. */
export interface LabelRecord {
  address: Hex;
  serial: string;
  owner: Hex;
  chain: string;
  backend: string;
  protection: string;
  development: string;
}

function checkIdentity(info: Answer, policy: Policy): void {
  const { chainId: chain, contract: notary, owner, relay, version } = policy;
  for (const [name, wanted] of Object.entries({ chain, notary, owner, relay, policy: version })) {
    if (info[name]?.toLowerCase() !== `${wanted}`) {
      throw new UserError(
        `the device is provisioned already, with ${name} ${info[name]}, not ${wanted}`,
      );
    }
  }
}

/** Catches a unit that is scanned under two serial numbers, and one number on two units. */
async function checkSerial(store: Store, address: Hex, serial?: string): Promise<void> {
  for (const row of await enrolmentsMatching(store, address, serial ?? address)) {
    if (row.address === address && row.revokedAt) throw new UserError(`${address} is revoked`);
    const isOther =
      row.address === address ? serial && row.label && row.label !== serial : !row.revokedAt;
    if (isOther) throw new UserError(`${row.address} is already enrolled as "${row.label}"`);
  }
}

export async function provision(shell: DeviceShell, order: Order): Promise<LabelRecord> {
  const { store, policy, serial, broker, forBridge } = order;
  const tls = forBridge ? undefined : order.tls;
  let info = await shell.run("info");
  if (info.address) checkIdentity(info, policy);
  const isLocked = info.locked === "1";
  if (!isLocked) {
    await shell.run(provisionCommand(policy));
    info = await shell.run("info");
  }
  const address = parse.address(info.address ?? "");
  await checkSerial(store, address, serial);

  // Before it knows the broker, so that its first poll is not refused.
  await order.fund?.(address);
  if (tls) await installCertificate(shell, store, address, tls);
  else if (order.tls)
    await issueCredential(store, order.tls.authority, address, "new", order.tls.days);
  await enrol(store, [{ address, label: serial }]);
  // Kept so that later updates can start from it. The device has this version, so it is never sent.
  await queuePolicy(store, address, encodePolicy(policy), NO_BYTES);
  if (!isLocked) {
    for (const command of tls ? uploadCommands("ca", tls.authority.brokerAuthority) : [])
      await shell.run(command);
    if (broker) await shell.run(`broker ${broker.host} ${broker.port}`);
  }
  if (order.lock && !isLocked) await shell.run("lock");

  const { backend = "", protection = "", development = "" } = info;
  return {
    address,
    serial: serial ?? "",
    owner: policy.owner,
    chain: `${policy.chainId}`,
    backend,
    protection,
    development,
  };
}
