// A fleet's certificate authority: one folder of files, which Mosquitto and the relay read.
import { type KeyObject, X509Certificate } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../common/errors.js";
import { readUserText } from "../../common/files.js";
import { writeOutput } from "../../common/output.js";
import { writeAcl } from "./acl.js";
import { fromPem, type Issuer, issue, newKeyPair, type Subject, toPem } from "./certificates.js";

const AUTHORITY_DAYS = 30 * 365;

const writeSecret = (path: string, key: KeyObject): void =>
  writeFileSync(path, toPem(key), { mode: 0o600, flush: true });

export class Authority {
  private constructor(
    readonly folder: string,
    private readonly issuer: Required<Issuer>,
  ) {}

  /** Makes an authority, unless the folder has one: a fleet's trust is never replaced by accident. */
  static async create(folder: string): Promise<Authority> {
    if (!existsSync(join(folder, "ca.crt"))) {
      mkdirSync(join(folder, "devices"), { recursive: true });
      const { publicKey, privateKey: key } = newKeyPair();
      const subject = { name: "Etch fleet", role: "authority", days: AUTHORITY_DAYS } as const;
      if (existsSync(join(folder, "ca.key")))
        throw new UserError(`${folder} has ca.key but no ca.crt`);
      writeSecret(join(folder, "ca.key"), key);
      await writeAcl(folder, []);
      await writeOutput(join(folder, "ca.crt"), [await issue({ key }, { ...subject, publicKey })]);
    }
    return Authority.open(folder);
  }

  static async open(folder: string): Promise<Authority> {
    const read = (name: string) => readUserText(join(folder, name), 1 << 20);
    const [certificate, key] = [await read("ca.crt"), fromPem(await read("ca.key"))];
    if (!new X509Certificate(certificate).checkPrivateKey(key)) {
      throw new UserError(`ca.key in ${folder} is not the key of ca.crt`);
    }
    return new Authority(folder, { key, certificate });
  }

  get certificate(): string {
    return this.issuer.certificate;
  }

  /** Writes `<file>.crt`, for a key that is kept elsewhere. */
  async certify(file: string, subject: Subject): Promise<string> {
    const certificate = await issue(this.issuer, subject);
    await writeOutput(join(this.folder, `${file}.crt`), [certificate]);
    return certificate;
  }

  /** Writes `<file>.key` and `<file>.crt`. */
  certifyNewKey(file: string, subject: Omit<Subject, "publicKey">): Promise<string> {
    const { publicKey, privateKey } = newKeyPair();
    writeSecret(join(this.folder, `${file}.key`), privateKey);
    return this.certify(file, { ...subject, publicKey });
  }
}
