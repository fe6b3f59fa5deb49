// Types for the check that evidence/ needs nothing from Node.
import "buffer";

// The `buffer` package does this, but leaves it out of its types.
declare module "buffer" {
  interface Buffer {
    subarray(start?: number, end?: number): Buffer;
  }
}

// In place of @types/secp256k1, which brings in all of Node's types.
declare const secp256k1: {
  publicKeyCreate(...args: unknown[]): Uint8Array;
  ecdsaSign(...args: unknown[]): { recid: number };
  ecdsaRecover(...args: unknown[]): Uint8Array;
};
export default secp256k1;

// In place of the types of @exodus/bytes, which do the same.
export declare function getBOMEncoding(bytes: Uint8Array): string | null;
export declare function legacyHookDecode(bytes: Uint8Array, fallback: string): string;
export declare const TextDecoder: typeof globalThis.TextDecoder;
