// Users' files as text. It uses nothing from Node, so that evidence/ can use it in a browser.
import { getBOMEncoding, legacyHookDecode, TextDecoder } from "@exodus/bytes/encoding-lite.js";
import { UserError } from "./errors.js";

type Chunk = Uint8Array | string;

/** As a browser reads a file: by its byte-order mark, else as UTF-8, else as Windows-1252. */
export function decodeText(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return legacyHookDecode(bytes, "windows-1252");
  }
}

/** For a file too large to hold, whose start must settle it: by its byte-order mark, else UTF-8. */
export async function* decodeChunks(
  name: string,
  chunks: AsyncIterable<Chunk> | Iterable<Chunk>,
): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  const decode = (bytes: Uint8Array, stream: boolean) => {
    decoder ??= new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true });
    try {
      return decoder.decode(bytes, { stream });
    } catch (cause) {
      throw new UserError(`${name} is not text in UTF-8 or UTF-16`, { cause });
    }
  };
  for await (const chunk of chunks) yield typeof chunk === "string" ? chunk : decode(chunk, true);
  yield decode(new Uint8Array(), false);
}
