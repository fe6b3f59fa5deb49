// Our model of a modem that does TLS and holds its credentials, for tests/models/zephyr/modem.c.
// It checks only what it is told to check, and resumes a session without asking whose it was.
import { createPublicKey, generateKeyPairSync, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { after } from "node:test";
import { checkServerIdentity, connect } from "node:tls";

/** From Zephyr's net/socket.h. */
export const OPTIONS = { tags: 1, host: 2, suites: 3, verify: 5, cache: 12, purge: 13 };
const VERIFY_REQUIRED = 2;
const [DONE, REFUSED, FLAWED] = [0, 1, 2];

type Options = Map<number, Buffer>;
interface Credential {
  key: string;
  ca?: string;
  cert?: string;
}

const newKey = () =>
  generateKeyPairSync("ec", { namedCurve: "P-256" })
    .privateKey.export({ type: "pkcs8", format: "pem" })
    .toString();

export class Modem {
  readonly refuses = new Set([OPTIONS.suites]);
  /** How each handshake ended: "full", "resumed" or an error's code. */
  readonly handshakes: string[] = [];
  breaksPolls = false;
  readonly #credentials = new Map<number, Credential>();
  #session: Buffer | undefined;

  async listen(): Promise<number> {
    const server = createServer({ noDelay: true }, (line) => this.#serve(line));
    await once(server.listen(0, "127.0.0.1"), "listening");
    after(() => server.close());
    return (server.address() as AddressInfo).port;
  }

  #serve(line: Socket): void {
    const options: Options = new Map();
    let text = "";
    const onCommand = (bytes: Buffer) => {
      text += bytes;
      if (!text.endsWith("\n")) return;
      const [verb, number, hex = ""] = text.trim().split(" ");
      const value = Buffer.from(hex, "hex");
      text = "";
      if (verb === "connect") {
        this.#connect(line.off("data", onCommand), options, value.join("."), Number(number));
      } else if (verb === "option") {
        line.write(Buffer.of(this.#set(options, Number(number), value)));
      } else {
        line.write(Buffer.concat([Buffer.of(DONE), this.#keep(verb!, Number(number), value)]));
      }
    };
    line.on("data", onCommand).on("error", () => {});
  }

  #set(options: Options, option: number, value: Buffer): number {
    if (this.refuses.has(option)) return REFUSED;
    if (option === OPTIONS.purge) this.#session = undefined;
    options.set(option, value);
    return DONE;
  }

  /** Stores a certificate if there is one, and gives the public key if there is not. */
  #keep(verb: string, tag: number, der: Buffer): Buffer {
    const credential = this.#credentials.get(tag) ?? { key: newKey() };
    this.#credentials.set(tag, credential);
    if (verb === "ca" || verb === "cert") {
      credential[verb] = new X509Certificate(der).toString();
      return Buffer.of();
    }
    return createPublicKey(credential.key).export({ type: "spki", format: "der" }).subarray(-65);
  }

  #connect(line: Socket, options: Options, host: string, port: number): void {
    const number = (option: number) => options.get(option)?.readInt32LE() ?? 0;
    const name = options.get(OPTIONS.host)?.toString().replace(/\0$/, "");
    const caches = number(OPTIONS.cache) === 1;
    const tls = connect({
      host,
      port,
      ...this.#credentials.get(number(OPTIONS.tags)),
      maxVersion: "TLSv1.2",
      session: caches ? this.#session : undefined,
      rejectUnauthorized: number(OPTIONS.verify) === VERIFY_REQUIRED,
      checkServerIdentity: (_, shown) => (name ? checkServerIdentity(name, shown) : undefined),
    });
    const refuse = (error: NodeJS.ErrnoException) => {
      this.handshakes.push(error.code ?? error.message);
      line.write(Buffer.of(REFUSED));
    };
    tls.once("error", refuse).once("secureConnect", () => {
      this.handshakes.push(tls.isSessionReused() ? "resumed" : "full");
      if (caches) this.#session = tls.getSession();
      line.write(Buffer.of(this.breaksPolls ? FLAWED : DONE));
      tls.off("error", refuse).on("error", () => line.destroy());
      line.pipe(tls.setNoDelay()).pipe(line);
    });
    line.on("close", () => tls.end());
  }
}
