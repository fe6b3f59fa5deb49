import { useLayoutEffect, useRef } from "preact/hooks";
import type { DeviceDetail } from "../../src/store/fleet.js";
import { count, ether, utc } from "../common/format.js";
import { Facts, Notice } from "../common/parts.js";
import { usePolled } from "./api.js";
import { Badge, Failure } from "./controls.js";
import { Readings } from "./readings.js";
import { linkTo, type Route } from "./route.js";

function Details({ device }: { device: DeviceDetail }) {
  const { problem, advice, refusal, policyVersion, queuedPolicyVersion: queued } = device;
  return (
    <div class="card">
      {problem && <Notice tone="bad">{`${problem} ${advice}`}</Notice>}
      <Facts
        facts={{
          Address: <code>{device.address}</code>,
          State: <Badge device={device} />,
          "Last contact": device.lastContact ? utc(device.lastContact) : "never",
          Backlog: count(device.backlog),
          "Balance, ETH": ether(device.balance),
          Nonce: `${device.nonce}, with ${device.waiting} waiting for a block`,
          Owner: device.owner && <code>{device.owner}</code>,
          Policy:
            policyVersion > 0 && `Version ${policyVersion}${queued ? `; ${queued} is queued` : ""}`,
          "Last refusal": refusal && `${utc(refusal.at)}: ${refusal.text}`,
          Holes: device.holes
            .map(({ first, last, kind }) => `${first} to ${last} (${kind.replace("_", " ")})`)
            .join(", "),
        }}
      />
    </div>
  );
}

export function Device({ address, route }: { address: string; route: Route }) {
  const { data: device, error } = usePolled<DeviceDetail>(`devices/${encodeURIComponent(address)}`);
  const name = device?.label || address;
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    if (!route.proof) heading.current?.focus();
    scrollTo(0, 0);
  }, []);
  useLayoutEffect(() => {
    const { title } = document;
    document.title = `${name} · ${title}`;
    return () => {
      document.title = title;
    };
  }, [name]);

  return (
    <section id="device">
      <div class="heading">
        <h2 ref={heading} tabIndex={-1}>
          {name}
        </h2>
        <a href={linkTo({ device: "", stream: "", from: "", since: "", proof: "" })}>All devices</a>
      </div>
      <Failure what="this device" error={error} />
      {device && <Details device={device} />}
      {device?.streams.length === 0 && (
        <Notice tone="">None of its readings has reached the chain.</Notice>
      )}
      {device && device.streams.length > 0 && <Readings device={device} route={route} />}
    </section>
  );
}
