// Devices trust the fleet's own authority for the broker, unless its folder names another.

import { X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../common/errors.js";
import { readUserFile } from "../../common/files.js";
import { replaceFile } from "../../common/output.js";

/** ETCH_TLS_CERTIFICATE_MAX in the firmware. */
const MAX_CERTIFICATE_SIZE = 2048;

export function brokerAuthorityFile(folder: string): string {
  const other = join(folder, "broker-ca.crt");
  return existsSync(other) ? other : join(folder, "ca.crt");
}

/** One certificate that a device can hold, from a file in PEM or DER. */
export async function readBrokerAuthority(file: string): Promise<string> {
  const bytes = await readUserFile(file, 1 << 20);
  if (bytes.indexOf("-----BEGIN") !== bytes.lastIndexOf("-----BEGIN")) {
    throw new UserError(
      `${file} holds several certificates, and a device keeps one: give the root`,
    );
  }
  let certificate: X509Certificate;
  try {
    certificate = new X509Certificate(bytes);
  } catch (cause) {
    throw new UserError(`${file} is not a certificate in PEM or DER`, { cause });
  }
  if (certificate.raw.length > MAX_CERTIFICATE_SIZE) {
    throw new UserError(`${file} is over the ${MAX_CERTIFICATE_SIZE} bytes that a device keeps`);
  }
  return certificate.toString();
}

export async function setBrokerAuthority(folder: string, file: string): Promise<void> {
  await replaceFile(join(folder, "broker-ca.crt"), await readBrokerAuthority(file));
}
