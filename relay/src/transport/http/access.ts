import { hash, timingSafeEqual } from "node:crypto";
import type { FastifyReply, FastifyRequest } from "fastify";
import { UserError } from "../../common/errors.js";
import { isLoopback } from "../../common/loopback.js";

export const MIN_TOKEN_LENGTH = 16;

export function requireToken({ host, token }: { host: string; token?: string }): void {
  if (token === undefined ? isLoopback(host) : token.length >= MIN_TOKEN_LENGTH) return;
  throw new UserError(
    `http on ${host} needs http.token, of at least ${MIN_TOKEN_LENGTH} characters`,
  );
}

const digest = (bytes: Buffer): Buffer => hash("sha256", bytes, "buffer");

/** A test, in constant time, of whether a request has this bearer token. */
export function presents(token: string) {
  const expected = digest(Buffer.from(`Bearer ${token}`));
  // Node gives one character for each byte of a header.
  return ({ headers }: FastifyRequest): boolean =>
    timingSafeEqual(digest(Buffer.from(headers.authorization ?? "", "latin1")), expected);
}

/** Admits a request that carries the token. With no token, admits one addressed to loopback. */
export function requireAccess(token?: string) {
  const hasToken = token && presents(token);
  return async (request: FastifyRequest, reply: FastifyReply): Promise<unknown> => {
    if (hasToken) {
      if (hasToken(request)) return;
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
