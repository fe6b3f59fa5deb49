// A fleet's certificate authority: one folder of files, which Mosquitto and the relay read.
import { createPublicKey, type KeyObject, X509Certificate } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../common/errors.js";
import { readUserText } from "../../common/files.js";
import { createFile, PRIVATE, replaceFile } from "../../common/output.js";
import { writeAcl } from "./acl.js";
import { brokerAuthorityFile, readBrokerAuthority } from "./broker-authority.js";
import {
  fromPem,
  type Issuer,
  isIssuedBy,
  issue,
  newKeyPair,
  type Subject,
  toPem,
} from "./certificates.js";

const AUTHORITY_DAYS = 30 * 365;

const readPem = (path: string): Promise<string> => readUserText(path, 1 << 20);

async function readKey(path: string): Promise<KeyObject> {
  const pem = await readPem(path);
  try {
    return fromPem(pem);
  } catch (cause) {
    throw new UserError(`${path} is not a private key in PEM, so it was left as it is`, { cause });
  }
}

/** A key is made once and never replaced, so a run that was cut short can be repeated. */
async function keyAt(path: string): Promise<KeyObject> {
  if (!existsSync(path)) await createFile(path, toPem(newKeyPair().privateKey), PRIVATE);
  return readKey(path);
}

export class Authority {
  private constructor(
    readonly folder: string,
    private readonly issuer: Required<Issuer>,
    /** The certificate by which devices know the broker. */
    readonly brokerAuthority: string,
  ) {}

  /** Makes an authority, unless the folder has one: a fleet's trust is never replaced by accident. */
  static async create(folder: string): Promise<Authority> {
    if (!existsSync(join(folder, "ca.crt"))) {
      mkdirSync(join(folder, "devices"), { recursive: true });
      if (!existsSync(join(folder, "acl"))) await writeAcl(folder);
      const key = await keyAt(join(folder, "ca.key"));
      const subject = { name: "Etch fleet", role: "authority", days: AUTHORITY_DAYS } as const;
      const publicKey = createPublicKey(key);
      await createFile(join(folder, "ca.crt"), await issue({ key }, { ...subject, publicKey }));
    }
    return Authority.open(folder);
  }

  static async open(folder: string): Promise<Authority> {
    const certificate = await readPem(join(folder, "ca.crt"));
    const key = await readKey(join(folder, "ca.key"));
    if (!new X509Certificate(certificate).checkPrivateKey(key)) {
      throw new UserError(`ca.key in ${folder} is not the key of ca.crt`);
    }
    const brokerAuthority = await readBrokerAuthority(brokerAuthorityFile(folder));
    return new Authority(folder, { key, certificate }, brokerAuthority);
  }

  get certificate(): string {
    return this.issuer.certificate;
  }

  /** Only a certificate of this authority's may be renewed. */
  private async checkOurs(path: string): Promise<void> {
    const pem = existsSync(path) ? await readPem(path) : "";
    if (pem && !isIssuedBy(pem, this.issuer.key)) {
      throw new UserError(
        `${path} is not a certificate of this authority, so it was left as it is`,
      );
    }
  }

  /** Writes `<file>.crt`, for a key that is kept elsewhere. */
  async certify(file: string, subject: Subject): Promise<string> {
    const path = join(this.folder, `${file}.crt`);
    await this.checkOurs(path);
    const certificate = await issue(this.issuer, subject);
    await replaceFile(path, [certificate]);
    return certificate;
  }

  /** Writes `<file>.crt` for `<file>.key`, which it makes if there is none. */
  async certifyKey(file: string, subject: Omit<Subject, "publicKey">): Promise<string> {
    const publicKey = createPublicKey(await keyAt(join(this.folder, `${file}.key`)));
    return this.certify(file, { ...subject, publicKey });
  }
}
