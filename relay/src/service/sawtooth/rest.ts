import { z } from "zod";

const WAIT_S = 10;
const TIMEOUT_MS = 3 * WAIT_S * 1000;
/** The REST API's code for a batch whose form or signatures the validator refuses. */
const SUBMITTED_BATCHES_INVALID = 30;

const FAILURE = z.object({ error: z.object({ code: z.number(), message: z.string() }) });
const STATUS = z.object({
  id: z.string(),
  status: z.enum(["COMMITTED", "INVALID", "PENDING", "UNKNOWN"]),
  invalid_transactions: z.array(z.object({ message: z.string().optional() })).optional(),
});
const STATUSES = z.object({ data: z.tuple([STATUS]) });

export interface SawtoothStatus {
  status: z.output<typeof STATUS>["status"];
  reason?: string;
}

/** Sawtooth's REST API. Its calls throw when they learn nothing of the batch. */
export class RestApi {
  private readonly base: URL;
  private readonly headers: Record<string, string> = {};

  constructor(
    url: string,
    private readonly stopped: AbortSignal,
  ) {
    this.base = new URL(url.replace(/\/*$/, "/"));
    const { username, password } = this.base;
    if (username) {
      const login = Buffer.from(decodeURIComponent(`${username}:${password}`));
      this.headers.authorization = `Basic ${login.toString("base64")}`;
      // fetch would refuse them, and quote them in its error.
      Object.assign(this.base, { username: "", password: "" });
    }
  }

  /** Posts the batch unless the validator knows it, and waits a while for its end. */
  async follow(id: string, batchList: Buffer): Promise<SawtoothStatus> {
    const known = await this.status(id, "");
    if (known.status === "COMMITTED" || known.status === "INVALID") return known;
    if (known.status === "UNKNOWN") {
      const response = await this.request("batches", batchList);
      const text = await response.text();
      const error = response.status === 400 && FAILURE.safeParse(JSON.parse(text)).data?.error;
      if (error && error.code === SUBMITTED_BATCHES_INVALID) {
        return { status: "INVALID", reason: error.message };
      }
      if (!response.ok) throw new Error(`POST /batches gave HTTP ${response.status}`);
    }
    return this.status(id, `&wait=${WAIT_S}`);
  }

  private async status(id: string, options: string): Promise<SawtoothStatus> {
    const response = await this.request(`batch_statuses?id=${id}${options}`);
    const text = await response.text();
    if (!response.ok) throw new Error(`GET /batch_statuses gave HTTP ${response.status}`);
    const batch = STATUSES.safeParse(JSON.parse(text)).data?.data[0];
    if (batch?.id !== id) throw new Error("GET /batch_statuses gave no status for the batch");
    return { status: batch.status, reason: batch.invalid_transactions?.[0]?.message };
  }

  private request(path: string, body?: Buffer): Promise<Response> {
    return fetch(new URL(path, this.base), {
      method: body ? "POST" : "GET",
      body: body && new Uint8Array(body),
      headers: { ...this.headers, "content-type": "application/octet-stream" },
      signal: AbortSignal.any([this.stopped, AbortSignal.timeout(TIMEOUT_MS)]),
    });
  }
}
