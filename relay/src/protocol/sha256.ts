import { hash } from "node:crypto";

/** By way of text, as a Buffer from the pool costs half as much as one that `hash` allocates. */
export const sha256 = (data: Uint8Array): Buffer =>
  Buffer.from(hash("sha256", data, "binary"), "binary");
