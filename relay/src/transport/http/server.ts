import Fastify, { type FastifyInstance } from "fastify";
import type { Registry } from "prom-client";
import { ZodError } from "zod";
import { messageOf, UserError } from "../../common/errors.js";
import { readBuiltPage } from "../../common/paths.js";
import { NodeError } from "../../eth/rpc.js";
import { NotFoundError } from "../../evidence/final-batch.js";
import { requireAccess, requireToken } from "./access.js";
import { type ApiOptions, addApi } from "./api.js";
import { addCarriers, type Carrier } from "./carrier.js";

export interface HttpOptions extends ApiOptions {
  registry: Registry;
  host: string;
  port: number;
  /** Needed for any host but loopback. */
  token?: string;
  carriers?: Carrier[];
  /** Is told of each fault that is not the caller's. */
  onError?(error: unknown): void;
}

export interface HttpServer {
  url: string;
  stop(): Promise<void>;
}

const PAGE_FILES = {
  "index.html": "text/html",
  "fleet.css": "text/css",
  "app.js": "text/javascript",
  "icon.svg": "image/svg+xml",
};
const HEADERS = {
  "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

/** The page's own files hold no data, so they need no token. */
function addPage(app: FastifyInstance): void {
  for (const [name, type] of Object.entries(PAGE_FILES)) {
    app.get(name === "index.html" ? "/" : `/${name}`, async (_, reply) => {
      const body = await readBuiltPage(name);
      return reply.type(`${type}; charset=utf-8`).send(body);
    });
  }
}

function answerFor(error: unknown): [status: number, message: string] {
  if (error instanceof ZodError) {
    return [
      400,
      error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "),
    ];
  }
  if (error instanceof NotFoundError) return [404, error.message];
  if (error instanceof NodeError) return [502, error.message];
  if (error instanceof UserError) return [400, error.message];
  const { statusCode = 500 } = error as { statusCode?: number };
  return [statusCode, statusCode < 500 ? messageOf(error) : "the relay failed; its log says why"];
}

export async function startHttp(options: HttpOptions): Promise<HttpServer> {
  const { registry, faults, host, port, token, onError } = options;
  requireToken(options);

  const app = Fastify({ forceCloseConnections: true, requestTimeout: 30_000 });
  app.addHook("onRequest", async (_, reply) => void reply.headers(HEADERS));
  app.setErrorHandler((error, _, reply) => {
    const [status, message] = answerFor(error);
    if (status >= 500) onError?.(error);
    return reply.code(status).send({ error: message });
  });

  addPage(app);
  app.get("/healthz", () => "ok\n");
  app.get("/readyz", async (_, reply) =>
    (await faults()).length === 0 ? "ready\n" : reply.code(503).send("not ready\n"),
  );
  await app.register(async (guarded) => {
    guarded.addHook("onRequest", requireAccess(token));
    guarded.get("/metrics", async (_, reply) =>
      reply.type(registry.contentType).send(await registry.metrics()),
    );
    addApi(guarded, options);
  });
  await app.register(async (scope) => addCarriers(scope, options.carriers ?? []));

  try {
    return { url: await app.listen({ host, port }), stop: () => app.close() };
  } catch (cause) {
    throw new UserError(`cannot serve http: ${messageOf(cause)}`, { cause });
  }
}
