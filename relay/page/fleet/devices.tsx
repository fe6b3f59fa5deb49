// The list of devices, with its filters and its search.
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { DevicePage, DeviceView, FleetView } from "../../src/store/fleet.js";
import { ago, count, ether, shortAddress } from "../common/format.js";
import { usePolled, withQuery } from "./api.js";
import { Badge, Failure, Step } from "./controls.js";
import { countDevices } from "./overview.js";
import { linkTo, navigate, type Route } from "./route.js";

const PAGE_SIZE = 50;
const TYPING_PAUSE_MS = 150;

function Filters({ statuses, chosen }: { statuses: FleetView["statuses"]; chosen: string }) {
  const chips: { status: string; count: number; isStuck?: boolean }[] = [
    { status: "", count: countDevices(statuses) },
    ...statuses.toSorted((a, b) => Number(b.isStuck) - Number(a.isStuck)),
  ];
  // A filter that is on keeps its chip after its last device has recovered.
  if (!chips.some(({ status }) => status === chosen)) {
    const stuck = statuses.filter(({ isStuck }) => isStuck && chosen === "stuck");
    chips.push({ status: chosen, count: countDevices(stuck) });
  }
  return (
    <div class="filters">
      {chips.map(({ status, count: size, isStuck }) => (
        <button
          key={status}
          type="button"
          class={isStuck ? "bad" : ""}
          aria-pressed={status === chosen}
          onClick={() => navigate({ status, offset: "" })}
        >
          {`${status || "all"} ${count(size)}`}
        </button>
      ))}
    </div>
  );
}

function Row({ device, now }: { device: DeviceView; now: number }) {
  const { address, label, problem, advice } = device;
  return (
    <tr>
      <td class="name">
        <a id={address} href={linkTo({ device: address })} title={address}>
          {label || shortAddress(address)}
        </a>
        {label && <code class="muted">{shortAddress(address)}</code>}
      </td>
      <td>
        <Badge device={device} />
      </td>
      <td class="nowrap" data-name="Last contact">
        {ago(device.lastContact, now)}
      </td>
      <td class="number" data-name="Backlog">
        {count(device.backlog)}
      </td>
      <td class="number" data-name="Balance, ETH">
        {ether(device.balance)}
      </td>
      <td class="advice">
        {problem}
        {advice && <small>{advice}</small>}
      </td>
    </tr>
  );
}

function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

function Pager({
  page,
  offset,
  isNarrowed,
}: {
  page: DevicePage;
  offset: number;
  isNarrowed: boolean;
}) {
  const end = offset + page.devices.length;
  const none = isNarrowed
    ? "No device matches."
    : "No devices yet. Enrol one with etch device add.";
  const to = (start: number) => () => navigate({ offset: Math.max(0, start) || "" });
  return (
    <div class="pager">
      <span role="status">
        {page.total > 0 ? `${count(offset + 1)} to ${count(end)} of ${count(page.total)}` : none}
      </span>
      <Step text="Previous" go={offset > 0 && to(offset - PAGE_SIZE)} />
      <Step text="Next" go={end < page.total && to(end)} />
    </div>
  );
}

interface Props {
  fleet: FleetView;
  route: Route;
  lastOpened: { current?: string };
}

export function Devices({ fleet, route, lastOpened }: Props) {
  const { search = "", status = "" } = route;
  const offset = Number(route.offset ?? 0);
  const query = { search: useSettled(search), status, offset, limit: PAGE_SIZE };
  const wanted = withQuery("devices", query);
  const { data: page, error, path } = usePolled<DevicePage>(wanted);

  useLayoutEffect(() => {
    if (!page || path !== wanted) return;
    // The list may shrink under a later page.
    if (offset > 0 && page.devices.length === 0) navigate({ offset: "" }, true);
    if (lastOpened.current) document.getElementById(lastOpened.current)?.focus();
    lastOpened.current = undefined;
  }, [page]);

  return (
    <>
      <div class="heading">
        <h2>Devices</h2>
        <Filters statuses={fleet.statuses} chosen={status} />
        <input
          id="search"
          type="search"
          maxLength={200}
          placeholder="Search labels and addresses"
          aria-label="Search"
          value={search}
          onInput={({ currentTarget }) =>
            navigate({ search: currentTarget.value, offset: "" }, search !== "")
          }
        />
      </div>
      <Failure what="the devices" error={error} />
      {page && (
        <div class="card table" aria-busy={path !== wanted}>
          <table class="devices">
            <thead>
              <tr>
                <th>Device</th>
                <th>State</th>
                <th>Last contact</th>
                <th class="number">Backlog</th>
                <th class="number">Balance, ETH</th>
                <th>Why, and what to do</th>
              </tr>
            </thead>
            <tbody id="devices">
              {page.devices.map((device) => (
                <Row key={device.address} device={device} now={fleet.now} />
              ))}
            </tbody>
          </table>
          <Pager page={page} offset={offset} isNarrowed={Boolean(search || status)} />
        </div>
      )}
    </>
  );
}
