import { after } from "node:test";
import { Authority } from "../../relay/src/admin/pki/authority.js";
import { type Order, provision } from "../../relay/src/admin/provisioning/provision.js";
import type { DeviceShell } from "../../relay/src/transport/serial/shell.js";
import { startMosquitto } from "../relay/support/servers.js";
import { startStack } from "../relay/support/stack.js";
import { scratchFolder } from "../relay/support/waiting.js";
import { firmware } from "./support.js";

/** A chain, a relay, and Mosquitto with the shipped configuration, which demands certificates. */
export async function startSecured(host = firmware().hostAddress) {
  const mosquitto = await startMosquitto();
  const authority = await Authority.open(mosquitto.pki.folder);
  const broker = { host, port: Number(new URL(mosquitto.deviceUrl).port) };
  const nameBroker = async (...hosts: string[]) => {
    await authority.certifyKey("broker", { name: "broker", hosts, role: "server", days: 2 });
    await mosquitto.restart();
  };
  await nameBroker("127.0.0.1", broker.host);
  const stack = await startStack(scratchFolder(), { broker: mosquitto.broker });
  after(async () => {
    await stack.stop();
    await mosquitto.stop();
  });

  const policy = stack.policyFor(stack.relay.address);
  const tls = { authority, days: 2 };
  const order = { store: stack.relay.store, policy, tls, broker, fund: stack.fund };
  const admit = async (shell: DeviceShell, changes: Partial<Order> = {}) =>
    (await provision(shell, { ...order, ...changes })).address;
  return { mosquitto, stack, policy, tls, broker, nameBroker, admit };
}
