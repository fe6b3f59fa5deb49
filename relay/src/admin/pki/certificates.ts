// X.509 for mutual TLS. Every key is P-256, which Mbed TLS handles in the least memory.
import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  X509Certificate,
} from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";

export interface Issuer {
  key: KeyObject;
  /** PEM. Absent when the authority signs its own. */
  certificate?: string;
}

export interface Subject {
  name: string;
  publicKey: KeyObject;
  role: "authority" | "server" | "client";
  hosts?: string[];
  days: number;
}

const DAY_MS = 86_400_000;
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

export const newKeyPair = () => generateKeyPairSync("ec", { namedCurve: "P-256" });
export const toPem = (key: KeyObject): string => `${key.export({ type: "pkcs8", format: "pem" })}`;
export const fromPem = (pem: string): KeyObject => createPrivateKey(pem);

export function isIssuedBy(pem: string, key: KeyObject): boolean {
  try {
    return new X509Certificate(pem).verify(createPublicKey(key));
  } catch {
    return false;
  }
}

function extensionsFor({ role, hosts = [] }: Subject): x509.Extension[] {
  const { keyCertSign, cRLSign, digitalSignature } = x509.KeyUsageFlags;
  if (role === "authority") {
    return [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(keyCertSign | cRLSign, true),
    ];
  }
  const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;
  const names = hosts.map((value) => ({ type: isIP(value) ? "ip" : "dns", value }) as const);
  return [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(digitalSignature, true),
    // A device's certificate must not be able to pass for the broker's.
    new x509.ExtendedKeyUsageExtension([role === "server" ? serverAuth : clientAuth]),
    ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
  ];
}

/** Returns PEM. */
export async function issue(issuer: Issuer, subject: Subject): Promise<string> {
  const name = new x509.Name([{ CN: [subject.name] }]);
  const secret = issuer.key.export({ type: "pkcs8", format: "der" });
  const certificate = await x509.X509CertificateGenerator.create({
    subject: name,
    issuer: issuer.certificate ? new x509.X509Certificate(issuer.certificate).subjectName : name,
    // A day early, for clocks that run behind.
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + subject.days * DAY_MS),
    publicKey: subject.publicKey.export({ type: "spki", format: "der" }),
    signingKey: await crypto.subtle.importKey("pkcs8", secret, ALGORITHM, false, ["sign"]),
    signingAlgorithm: ALGORITHM,
    extensions: extensionsFor(subject),
  });
  return `${certificate.toString("pem")}\n`;
}
