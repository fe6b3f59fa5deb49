// Devices, for a terminal.
import { formatDuration, formatTime, printable } from "../common/units.js";
import type { DeviceDetail, DeviceView } from "../store/fleet.js";

const contactOf = ({ lastContact }: DeviceView): string =>
  lastContact ? `${formatDuration(Date.now() - lastContact)} ago` : "never";

const etherOf = ({ balance }: DeviceView): string =>
  balance ? (Number(balance) / 1e18).toFixed(6) : "unknown";

function columns(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, i) =>
    rows.reduce((most, row) => Math.max(most, row[i]?.length ?? 0), 0),
  );
  const pad = (cell: string, i: number) =>
    i + 1 < widths.length ? cell.padEnd(widths[i] ?? 0) : cell;
  return rows.map((row) => printable(row.map(pad).join("  ").trimEnd())).join("\n");
}

export function formatDevices(devices: DeviceView[]): string {
  return columns([
    ["ADDRESS", "STATUS", "LAST CONTACT", "BACKLOG", "ETHER", "LABEL"],
    ...devices.map((d) => [d.address, d.status, contactOf(d), `${d.backlog}`, etherOf(d), d.label]),
  ]);
}

export function formatDevice(device: DeviceDetail): string {
  const { refusal, policyVersion, queuedPolicyVersion: queued } = device;
  const fields = {
    address: device.address,
    label: device.label,
    status: device.status,
    problem: device.problem,
    "what to do": device.advice,
    "last refusal": refusal && `${formatTime(refusal.at)}: ${refusal.text}`,
    "last contact": contactOf(device),
    backlog: `${device.backlog}`,
    ether: etherOf(device),
    nonce: `${device.nonce}, with ${device.waiting} waiting`,
    owner: device.owner,
    policy: policyVersion > 0 && `version ${policyVersion}${queued ? `; ${queued} is queued` : ""}`,
    streams: device.streams.join(", "),
    holes: device.holes.map((h) => `${h.stream} ${h.first} to ${h.last} (${h.kind})`).join(", "),
  };
  return columns(Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}
