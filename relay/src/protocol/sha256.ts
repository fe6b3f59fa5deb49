import { hash } from "node:crypto";

export const sha256 = (data: Uint8Array): Buffer => hash("sha256", data, "buffer");
