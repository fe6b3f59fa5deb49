import { hash, timingSafeEqual } from "node:crypto";
import type { FastifyReply, FastifyRequest } from "fastify";
import { UserError } from "../../common/errors.js";
import { isLoopback } from "../../common/loopback.js";

const MIN_TOKEN_LENGTH = 16;

export function requireToken({ host, token }: { host: string; token?: string }): void {
  if (token === undefined ? isLoopback(host) : token.length >= MIN_TOKEN_LENGTH) return;
  throw new UserError(
    `http on ${host} needs http.token, of at least ${MIN_TOKEN_LENGTH} characters`,
  );
}

const digest = (bytes: Buffer): Buffer => hash("sha256", bytes, "buffer");

/** Admits a request that carries the token. With no token, admits one addressed to loopback. */
export function requireAccess(token?: string) {
  const expected = token && digest(Buffer.from(`Bearer ${token}`));
  return async (request: FastifyRequest, reply: FastifyReply): Promise<unknown> => {
    if (expected) {
      // Node gives one character for each byte of a header.
      const given = Buffer.from(request.headers.authorization ?? "", "latin1");
      if (timingSafeEqual(digest(given), expected)) return;
      return reply
        .code(401)
        .header("www-authenticate", "Bearer")
        .send({ error: "this needs the relay's token" });
    }
    // A web page can point its own name at 127.0.0.1, and a proxy can bring in anyone.
    const isProxied = request.headers["x-forwarded-for"] ?? request.headers.forwarded;
    if (isLoopback(request.hostname) && !isProxied) return;
    return reply
      .code(403)
      .send({ error: "with no http.token set, this answers only on localhost" });
  };
}
