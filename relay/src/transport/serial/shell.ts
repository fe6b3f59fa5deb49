import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { UserError } from "../../common/errors.js";

export type Answer = Record<string, string>;

/** The device answered `error <code> <sentence>`. */
export class DeviceError extends UserError {
  constructor(
    readonly code: string,
    sentence: string,
  ) {
    super(`the device says: ${sentence} (${code})`);
  }
}

const ANSWER = /^(?:\S+[$>] )*(?:ok(?: (.*))?|error ([A-Z][A-Z0-9]+) ?(.*))$/;
const ANSWER_TIMEOUT_MS = 120_000;
const RECENT_LINES = 12;

/** Talks to a device's `etch` shell, over pipes or a serial port, one command at a time. */
export class DeviceShell {
  /** Is given each line that is not an answer: logs, events and echo. */
  onLog?: (line: string) => void;
  private waiting?: (outcome: Answer | Error) => void;
  private closed?: Error;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly recent: string[] = [];

  constructor(
    input: Readable,
    private readonly output: Writable,
  ) {
    createInterface({ input, crlfDelay: Infinity })
      .on("line", (line) => this.read(stripVTControlCharacters(line).trim()))
      .on("error", () => this.close())
      .on("close", () => this.close());
    input.on("close", () => this.close());
    output.on("error", () => this.close());
  }

  /** Runs `etch <command>` and returns the fields of its answer. */
  run(command: string, timeoutMs = ANSWER_TIMEOUT_MS): Promise<Answer> {
    const answer = this.queue.then(() => this.exchange(command, timeoutMs));
    this.queue = answer.catch(() => {});
    return answer;
  }

  /** Waits for a device that may still be starting, and loses what it is sent until then. */
  async waitUntilAwake(timeoutMs = ANSWER_TIMEOUT_MS): Promise<Answer> {
    const deadline = Date.now() + timeoutMs;
    for (;;) {
      const answer = await this.run("status", 500).catch((error: Error) => error);
      if (!(answer instanceof Error) || answer instanceof DeviceError) break;
      if (this.closed || Date.now() > deadline) throw answer;
    }
    // Late answers to those may still come. Only `info` names the backend, so it marks their end.
    return this.exchange("info", timeoutMs, (outcome) => "backend" in outcome);
  }

  /** Keeps a line for the message of a later failure. */
  log(line: string): void {
    if (this.recent.push(line) > RECENT_LINES) this.recent.shift();
    this.onLog?.(line);
  }

  private exchange(
    command: string,
    timeoutMs: number,
    isAnswer: (outcome: Answer | DeviceError) => boolean = () => true,
  ): Promise<Answer> {
    return new Promise((resolve, reject) => {
      if (this.closed) return reject(this.closed);
      const silence = `the device did not answer "etch ${command.split(" ")[0]}"`;
      const timer = setTimeout(() => this.waiting?.(this.failure(silence)), timeoutMs);
      this.waiting = (outcome) => {
        const failed = outcome instanceof Error && !(outcome instanceof DeviceError);
        if (!failed && !isAnswer(outcome as Answer | DeviceError)) return;
        clearTimeout(timer);
        this.waiting = undefined;
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      this.output.write(`etch ${command}\n`);
    });
  }

  private read(line: string): void {
    const match = ANSWER.exec(line);
    if (!match) {
      if (line) this.log(line);
      return;
    }
    const [, fields = "", code, sentence = ""] = match;
    const outcome = code
      ? new DeviceError(code, sentence)
      : Object.fromEntries([...fields.matchAll(/(\w+)=(\S*)/g)].map((field) => field.slice(1)));
    this.waiting?.(outcome);
  }

  private close(): void {
    this.closed ??= this.failure("the device has stopped");
    this.waiting?.(this.closed);
  }

  private failure(what: string): UserError {
    const output = this.recent.map((line) => `\n  ${line}`).join("");
    return new UserError(output ? `${what}; it last printed:${output}` : what);
  }
}
