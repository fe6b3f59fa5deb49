import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { utc } from "../common/format.js";

interface Props {
  title: string;
  /** Shown unless the pointer is on the chart. */
  headline: string;
  /** Rising, as Unix time in milliseconds. */
  times: number[];
  values: (number | null)[];
  format(value: number): string;
  /** The distances between labels to choose from, if not decimal ones. */
  steps?: number[];
  bars?: boolean;
}

/** A canvas cannot take its colours from the style sheet. These suit both of its schemes. */
const [INK, TEXT, GRID] = ["#4f7ae0", "#7a8396", "#7a839630"];

function describeTick(time: number, stepMs: number): string {
  const text = utc(time);
  if (stepMs >= 86_400_000 || text.endsWith("00:00:00 UTC"))
    return new Date(time).toUTCString().slice(5, 11);
  return text.slice(11, stepMs < 60_000 ? 19 : 16);
}

function optionsFor({ format, steps, bars }: Props, onHover: (at?: number) => void): uPlot.Options {
  const axis = { stroke: TEXT, font: "11px system-ui", ticks: { show: false }, gap: 4 };
  const line = { stroke: INK, width: 1.5 };
  const bar = { fill: INK, width: 0, pxAlign: 0, paths: uPlot.paths.bars?.({ size: [0.7] }) };
  return {
    width: 0,
    height: bars ? 104 : 170,
    ms: 1,
    padding: [8, 14, 0, 0],
    tzDate: (time) => uPlot.tzDate(new Date(time), "Etc/UTC"),
    legend: { show: false },
    cursor: { y: false, drag: { x: false } },
    scales: bars ? { y: { range: (_, __, top) => [0, top || 1] } } : {},
    axes: [
      {
        ...axis,
        size: 20,
        space: 60,
        grid: { show: false },
        values: (_, ticks, __, ___, step) => ticks.map((tick) => describeTick(tick, step)),
      },
      {
        ...axis,
        size: 54,
        space: 26,
        ...(steps && { incrs: steps }),
        grid: { stroke: GRID, width: 1 },
        values: (_, ticks) => ticks.map(format),
      },
    ],
    series: [{}, bars ? { ...bar, points: { show: false } } : line],
    hooks: { setCursor: [({ cursor }) => onHover(cursor.idx ?? undefined)] },
  };
}

export function Chart(props: Props) {
  const { title, headline, times, values, format } = props;
  const area = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [hovered = -1, setHovered] = useState<number | undefined>(undefined);

  useLayoutEffect(() => {
    const element = area.current as HTMLDivElement;
    const options = { ...optionsFor(props, setHovered), width: element.clientWidth };
    const made = new uPlot(options, [times, values], element);
    plot.current = made;
    const resize = () => made.setSize({ width: element.clientWidth, height: made.height });
    const observer = new ResizeObserver(resize);
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, []);
  useLayoutEffect(() => plot.current?.setData([times, values]), [times, values]);

  const [time, value] = [times[hovered], values[hovered]];
  const isHovered = time !== undefined && typeof value === "number";
  return (
    <figure class="card chart">
      <figcaption>
        <span>{isHovered ? utc(time) : title}</span>
        <strong>{isHovered ? format(value) : headline}</strong>
      </figcaption>
      <div ref={area} role="img" aria-label={`${title}: ${headline}`} />
    </figure>
  );
}
