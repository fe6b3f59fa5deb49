import { UserError } from "../common/errors.js";
import { readUserText } from "../common/files.js";
import type { Hex } from "../protocol/bytes.js";
import type { Inbound } from "../service/ingest/messages.js";
import type { Outbound } from "../service/packets/packet-handler.js";
import { MIN_TOKEN_LENGTH } from "../transport/http/access.js";
import type { Carrier } from "../transport/http/carrier.js";
import { type Dropped, Inbox } from "../transport/mqtt/inbox.js";
import type { Config } from "./config.js";

const MAX_TOKEN_FILE_SIZE = 4096;

/** Each carrier's token, by its name. */
export async function readCarrierTokens({ carriers, http }: Config): Promise<Map<string, string>> {
  const tokens = new Map<string, string>();
  for (const [name, { tokenFile }] of Object.entries(carriers)) {
    if (!http) throw new UserError("carriers reach the relay over HTTP: add an http section");
    const token = (await readUserText(tokenFile, MAX_TOKEN_FILE_SIZE)).trim();
    if (token.length < MIN_TOKEN_LENGTH || !/^[!-~]+$/.test(token)) {
      throw new UserError(
        `${tokenFile} must hold one token of at least ${MIN_TOKEN_LENGTH} ASCII characters, with no spaces`,
      );
    }
    if (token === http.token || [...tokens.values()].includes(token)) {
      throw new UserError(`carriers.${name} needs a token that nothing else has`);
    }
    tokens.set(name, token);
  }
  return tokens;
}

interface Options {
  messagesPerSecond: number;
  /** Undefined if the database failed. */
  handle(group: Inbound[]): Promise<Outbound[] | undefined>;
  onDrop(why: Dropped): void;
}

/** A request's packets may be handled in several groups. */
interface Request {
  waiting: number;
  replies: Buffer[];
  finish(result: Buffer[] | "busy" | "cannotStore"): void;
}

/** A carrier has an inbox of its own, so that it cannot spend a device's rate on another route. */
export class CarrierInbox implements Carrier {
  private readonly inbox: Inbox;
  private readonly requests = new Map<Uint8Array, Request>();
  private dropped = 0;

  constructor(
    readonly token: string,
    private readonly options: Options,
  ) {
    this.inbox = new Inbox({
      messagesPerSecond: options.messagesPerSecond,
      handle: (group) => this.handle(group),
      onDrop: (_, why) => {
        this.dropped++;
        options.onDrop(why);
      },
    });
  }

  carry(device: Hex, packets: Buffer[]): ReturnType<Carrier["carry"]> {
    return new Promise((finish) => {
      const request: Request = { waiting: 0, replies: [], finish };
      for (const packet of packets) {
        const before = this.dropped;
        this.inbox.receive(device, packet);
        // The rest count as lost, as on any link.
        if (this.dropped > before) break;
        this.requests.set(packet, request);
        request.waiting++;
      }
      if (request.waiting === 0) finish("busy");
    });
  }

  private async handle(group: Inbound[]): Promise<void> {
    const outbound = await this.options.handle(group);
    for (const [{ payload }, packet] of outbound ?? []) {
      this.requests.get(payload)?.replies.push(packet);
    }
    for (const { payload } of group) {
      const request = this.requests.get(payload) as Request;
      this.requests.delete(payload);
      if (!outbound) request.finish("cannotStore");
      else if (--request.waiting === 0) request.finish(request.replies);
    }
  }

  close(): Promise<void> {
    return this.inbox.close();
  }
}
