import { createPublicKey, type KeyObject, X509Certificate } from "node:crypto";
import { UserError } from "../../common/errors.js";
import * as parse from "../../common/parse.js";
import { fromHex, type Hex } from "../../protocol/bytes.js";
import { noticeDigest, recoverAddress } from "../../protocol/keys.js";
import { enrol, findEnrolment } from "../../store/enrolment.js";
import type { Store } from "../../store/store.js";
import type { DeviceShell } from "../../transport/serial/shell.js";
import type { Authority } from "./authority.js";

/** What `etch tls key` answers: a TLS key, and the account key's signature over it. */
export interface VouchedKey {
  key: Hex;
  voucher: Hex;
}

export interface Certifier {
  authority: Authority;
  days: number;
}

const UPLOAD_PIECE_SIZE = 256;
/** RFC 5480's SubjectPublicKeyInfo for P-256, up to the point itself. */
const P256_PREFIX = Buffer.from("3059301306072a8648ce3d020106082a8648ce3d030107034200", "hex");

/** From the 65 bytes of an uncompressed point. */
function publicKeyOf(point: Buffer): KeyObject {
  try {
    return createPublicKey({
      key: Buffer.concat([P256_PREFIX, point]),
      format: "der",
      type: "spki",
    });
  } catch (cause) {
    throw new UserError("the TLS key is not a point on P-256", { cause });
  }
}

/**
 * Enrols a device and returns its certificate. The key is one that the device vouched for, now or
 * before; or, for a device behind `etch bridge`, one made here.
 */
export async function issueCredential(
  store: Store,
  authority: Authority,
  address: Hex,
  source: VouchedKey | "stored" | "new",
  days: number,
): Promise<string> {
  const known = await findEnrolment(store, address);
  if (known?.revokedAt) throw new UserError(`${address} is revoked`);
  const subject = { name: address, role: "client", days } as const;
  const file = `devices/${address}`;
  if (source === "new") {
    await enrol(store, [{ address }]);
    return authority.certifyKey(file, subject);
  }

  const tlsKey = source === "stored" ? known?.tlsKey : source.key;
  if (!tlsKey) throw new UserError(`no TLS key is known for ${address}; give --key and --voucher`);
  if (source !== "stored") {
    const digest = noticeDigest("Etch TLS key v1\n", address, fromHex(tlsKey));
    if (recoverAddress(digest, fromHex(source.voucher)) !== address) {
      throw new UserError(`the voucher is not the signature of ${address} over this TLS key`);
    }
  }
  const publicKey = publicKeyOf(fromHex(tlsKey));
  await enrol(store, [{ address, tlsKey }]);
  return authority.certify(file, { ...subject, publicKey });
}

/** The shell commands, less their leading `etch`, that store a certificate on a device. */
export function uploadCommands(slot: "ca" | "cert", pem: string): string[] {
  const { raw } = new X509Certificate(pem);
  const commands: string[] = [];
  for (let at = 0; at < raw.length; at += UPLOAD_PIECE_SIZE) {
    commands.push(`tls ${slot} ${at} ${raw.toString("hex", at, at + UPLOAD_PIECE_SIZE)}`);
  }
  return [...commands, `tls save ${slot}`];
}

/** Has the device vouch for its TLS key, certifies that key, and stores the certificate on it. */
export async function installCertificate(
  shell: DeviceShell,
  store: Store,
  address: Hex,
  { authority, days }: Certifier,
): Promise<void> {
  const { key = "", voucher = "" } = await shell.run("tls key");
  const vouched = { key: parse.hex(65)(key), voucher: parse.hex(65)(voucher) };
  const certificate = await issueCredential(store, authority, address, vouched, days);
  for (const command of uploadCommands("cert", certificate)) await shell.run(command);
}
