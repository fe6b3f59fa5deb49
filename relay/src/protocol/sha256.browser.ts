import { sha256 as hash } from "@noble/hashes/sha2.js";
import { asBuffer, type Buffer } from "./bytes.js";

export const sha256 = (data: Uint8Array): Buffer => asBuffer(hash(data));
