import type { Progress } from "../evidence/chain-view.js";

const REDRAW_MS = 250;

/** One line on standard error, redrawn in place. Anything but a terminal gets nothing. */
export function progressLine(): { show(progress: Progress): void; clear(): void } {
  const { stderr } = process;
  let drawnAt = performance.now();
  const draw = (text: string) => stderr.isTTY && stderr.write(`\r\x1b[K${text}`);
  return {
    show({ stage, done, total }) {
      if (performance.now() - drawnAt < REDRAW_MS) return;
      drawnAt = performance.now();
      draw(`${stage}: ${total ? `${Math.floor((100 * done) / total)}%` : done}`);
    },
    clear: () => draw(""),
  };
}
