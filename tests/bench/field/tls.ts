import assert from "node:assert/strict";
import { constants } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect as connectPlain, createServer as createPlain } from "node:net";
import { connect, createServer } from "node:tls";
import { issue, newKeyPair, toPem } from "../../../relay/src/admin/pki/certificates.js";

/* What TLS adds, counted on loopback between Node's client and server, set up as a device is. */

const HOST = "broker.example.com";
const AS_THE_DEVICE = {
  maxVersion: "TLSv1.2",
  ciphers: "ECDHE-ECDSA-AES128-GCM-SHA256",
  ecdhCurve: "prime256v1",
  sigalgs: "ECDSA+SHA256",
  secureOptions: constants.SSL_OP_NO_TICKET,
} as const;

async function certificates() {
  const authority = newKeyPair();
  const days = 1;
  const own = { name: "Etch fleet", publicKey: authority.publicKey, days };
  const ca = await issue({ key: authority.privateKey }, { ...own, role: "authority" });
  const make = async (name: string, role: "server" | "client", hosts?: string[]) => {
    const { publicKey, privateKey } = newKeyPair();
    const issuer = { key: authority.privateKey, certificate: ca };
    const cert = await issue(issuer, { name, publicKey, role, hosts, days });
    return { cert, key: toPem(privateKey) };
  };
  const device = await make(`0x${"ab".repeat(20)}`, "client");
  return { ca, broker: await make(HOST, "server", [HOST]), device };
}

async function listen<T extends ReturnType<typeof createPlain>>(server: T) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, port: (server.address() as AddressInfo).port };
}

/** Bytes in both directions: for each kind of handshake with its close, and for each record. */
export async function measureTls() {
  const { ca, broker, device } = await certificates();
  const sessions = new Map<string, Buffer>();
  const echo = await listen(
    createServer({ ...AS_THE_DEVICE, ...broker, ca, requestCert: true }, (peer) => peer.pipe(peer))
      .on("newSession", (id, session, done) => done(void sessions.set(`${id}`, session)))
      .on("resumeSession", (id, done) => done(null, sessions.get(`${id}`) ?? null)),
  );
  let bytes = 0;
  let passed: Promise<unknown>;
  const proxy = await listen(
    createPlain({ allowHalfOpen: true }, (near) => {
      const far = connectPlain({ port: echo.port, host: "127.0.0.1", allowHalfOpen: true });
      for (const side of [near, far]) side.on("data", ({ length }) => (bytes += length));
      near.pipe(far).pipe(near);
      passed = Promise.all([once(near, "close"), once(far, "close")]);
    }),
  );

  async function visit(session?: Buffer, payload?: Buffer) {
    bytes = 0;
    // A device sends its own certificate alone. With `ca`, Node would add the authority's.
    const target = { host: "127.0.0.1", port: proxy.port, servername: HOST };
    const trust = { rejectUnauthorized: false };
    const client = connect({ ...AS_THE_DEVICE, ...device, ...target, ...trust, session });
    await once(client, "secureConnect");
    assert.equal(client.isSessionReused(), session !== undefined);
    const made = client.getSession();
    if (payload) {
      client.write(payload);
      await once(client, "data");
    }
    await once(client.resume().end(), "close");
    await passed;
    return { bytes, session: made };
  }

  const full = await visit();
  const resumed = await visit(full.session);
  const payload = Buffer.alloc(100);
  const echoed = await visit(full.session, payload);
  for (const { server } of [proxy, echo]) server.close();
  const record = (echoed.bytes - resumed.bytes) / 2 - payload.length;
  return { full: full.bytes, resumed: resumed.bytes, record };
}
