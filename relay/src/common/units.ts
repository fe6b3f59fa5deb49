// Values as people read them.

export const formatTime = (ms: number): string =>
  new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");

export const plural = (count: number, one: string, many = `${one}s`): string =>
  `${count} ${count === 1 ? one : many}`;

export const DURATION_UNITS = { d: 86_400_000, h: 3_600_000, min: 60_000, s: 1000 } as const;

/** The two largest units, as in "1 h 5 min". */
export function formatDuration(ms: number): string {
  let rest = Math.abs(ms);
  const parts = Object.entries(DURATION_UNITS).map(([unit, size]) => {
    const count = Math.floor(rest / size);
    rest %= size;
    return count > 0 ? `${count} ${unit}` : "";
  });
  const start = parts.findIndex(Boolean);
  const text = start < 0 ? `${rest} ms` : `${parts[start]} ${parts[start + 1] ?? ""}`.trim();
  return ms < 0 ? `-${text}` : text;
}

/** Keeps text from a device or a file from steering a terminal. */
export const printable = (text: string): string =>
  text.replace(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u{${character.charCodeAt(0).toString(16)}}`,
  );

export const printableLines = (text: string): string => text.split("\n").map(printable).join("\n");
