import secp256k1 from "secp256k1";
import { asBuffer, Buffer, fromHex, type Hex } from "./bytes.js";
import { keccak256, keccak256Hex } from "./hashes.js";

/** Half the order of the curve: EIP-2 allows no s above it. */
const MAX_S = fromHex("0x7fffffffffffffffffffffffffffffff5d576e7357a4501ddfe92f46681b20a0");

export const SIGNATURE_SIZE = 65;

/** Signs without showing its secret: there is no property that a log could print. */
export interface SigningKey {
  readonly address: Hex;
  /** r, s and a recovery id of 0 or 1. */
  sign(digest: Uint8Array): Buffer;
}

const addressOf = (publicKey: Uint8Array): Hex =>
  `0x${keccak256Hex(publicKey.subarray(1)).slice(-40)}`;

export function signingKey(secret: Uint8Array | Hex): SigningKey {
  const bytes = typeof secret === "string" ? fromHex(secret) : secret;
  return {
    address: addressOf(secp256k1.publicKeyCreate(bytes, false)),
    sign(digest) {
      const signature = Buffer.allocUnsafe(SIGNATURE_SIZE);
      signature[64] = secp256k1.ecdsaSign(digest, bytes, {}, signature.subarray(0, 64)).recid;
      return signature;
    },
  };
}

const recovered = Buffer.alloc(65);

/** Who made a signature, or undefined if it is not a valid one with a low s. */
export function recoverAddress(digest: Uint8Array, signature: Uint8Array): Hex | undefined {
  const recoveryId = signature[64] as number;
  if (signature.length !== SIGNATURE_SIZE || recoveryId > 1) return undefined;
  if (MAX_S.compare(signature, 32, 64) < 0) return undefined;
  try {
    secp256k1.ecdsaRecover(signature.subarray(0, 64), recoveryId, digest, false, recovered);
  } catch {
    return undefined;
  }
  return addressOf(recovered);
}

/** The digest of a statement about a device. No transaction or EIP-191 message starts this way. */
export function noticeDigest(title: string, device: Hex, body: Uint8Array): Buffer {
  return keccak256(Buffer.concat([Buffer.from(`\x19${title}`), fromHex(device), asBuffer(body)]));
}
