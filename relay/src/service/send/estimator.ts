import { messageOf } from "../../common/errors.js";
import type { Account, Plan } from "../../domain/account.js";
import type { Context } from "../../domain/context.js";
import { heldAttempt } from "../../domain/sender/attempts.js";
import { type Attempt, noteRefusal, SendResult } from "../../domain/sender/sender.js";
import type { ChainNode, GasQuestion } from "../../eth/node.js";
import { isPassing, isRevert } from "../../eth/node-messages.js";
import type { RpcFailure } from "../../eth/rpc.js";
import type { Hex } from "../../protocol/bytes.js";
import { Reason } from "../../protocol/codes.js";
import { decodeTransaction, intrinsicGas } from "../../protocol/transaction.js";
import type { UnitOfWork } from "../../store/unit-of-work.js";
import type { EngineOptions } from "../options.js";

/** An account gets this many estimates for each nonce that it uses, and then one a minute. */
const BURST = 4;
const INTERVAL_MS = 60_000;
const ZERO_ADDRESS = `0x${"00".repeat(20)}`;
/** Of EIP-7623: the most that a byte of data adds to the least gas limit. */
const FLOOR_GAS_PER_BYTE = 40;

/** An error in unknown words is the call's own if it comes this many times, and to no plain transfer. */
const REPEATS = 8;

/** What the node said, to be applied to an account once it is locked again. */
export type Observation = (
  account: Account,
  context: Context,
  work: UnitOfWork,
) => void | Promise<void>;

export interface Question {
  address: Hex;
  subject: GasQuestion;
  /** The account has asked before at no cost to itself, so nobody waits on the same request. */
  alone: boolean;
  observation(answer: Answer): Observation;
}

type Subject = Pick<Question, "subject" | "observation">;

/** The gas that a call needs, a failure of the call's own, or one that says nothing of the call. */
type Answer = number | { fails: boolean; message: string };

function aboutSweep({ sender: { address }, device }: Account): Subject {
  return {
    subject: { from: address, to: device?.owner ?? address, value: 1n },
    observation:
      (gas) =>
      ({ sender, device }) => {
        if (device && typeof gas === "number") device.sweepGas = gas;
        if (device && typeof gas !== "number" && gas.fails) device.sweepGas = 0;
        sender.lookupAt = 0;
      },
  };
}

function aboutCall(call: Attempt): Subject {
  const tx = decodeTransaction(call.raw as Buffer);
  return {
    subject: tx,
    observation:
      (gas) =>
      ({ sender }, { now }) => {
        const attempt = heldAttempt(sender, call);
        if (!attempt) return;
        attempt.sendResult = SendResult.none;
        if (typeof gas === "number") {
          attempt.gasNeeded = gas;
        } else if (gas.fails) {
          // It will fail, and must be mined all the same: it needs only what gets it into a block.
          const floor = 21_000 + FLOOR_GAS_PER_BYTE * tx.data.length;
          attempt.gasNeeded = Math.max(Number(intrinsicGas(tx)), floor);
        } else {
          attempt.sendResult = SendResult.refused;
          noteRefusal(
            sender,
            Reason.none,
            `the node cannot estimate nonce ${call.nonce}: ${gas.message}`,
            now,
          );
        }
      },
  };
}

/**
 * An estimate runs code of a device's choosing on the node, for free. So estimates are rationed,
 * the dispatcher does not wait long for them, and one that fails says nothing of the node.
 */
export class Estimator {
  private readonly answered: [Hex, Observation][] = [];
  /** From the question until the dispatcher takes its answer. */
  private readonly waiting = new Set<Hex>();
  /** Each account's last error, and how many times in a row it came. */
  private readonly errors = new Map<Hex, { message: string; count: number }>();

  constructor(
    private readonly options: EngineOptions,
    private readonly node: ChainNode,
  ) {}

  /** What a plan wants to know, which is charged to the account's ration. */
  questionsOf(account: Account, { estimate, estimateSweep }: Plan, now: number): Question[] {
    const { address, estimateAt } = account.sender;
    if ((!estimate && !estimateSweep) || this.waiting.has(address)) return [];
    account.sender.estimateAt = Math.max(estimateAt, now - (BURST - 1) * INTERVAL_MS) + INTERVAL_MS;
    return [estimateSweep && aboutSweep(account), estimate && aboutCall(estimate)].flatMap(
      (question) => (question ? { ...question, address, alone: estimateAt !== 0 } : []),
    );
  }

  async ask(questions: Question[], head: number): Promise<void> {
    if (questions.length === 0) return;
    const requests = [
      questions.filter(({ alone }) => !alone),
      ...questions.filter(({ alone }) => alone).map((question) => [question]),
    ];
    const all = Promise.all(requests.map((request) => this.request(request, head)));
    await Promise.race([all, this.options.estimateTimeout?.() ?? all]);
  }

  get hasAnswers(): boolean {
    return this.answered.length > 0;
  }

  takeAnswers(): [Hex, Observation][] {
    for (const [address] of this.answered) this.waiting.delete(address);
    return this.answered.splice(0);
  }

  private async judge(address: Hex, answer: number | RpcFailure): Promise<Answer> {
    const last = this.errors.get(address);
    this.errors.delete(address);
    if (typeof answer === "number") return answer;
    const { message } = answer;
    if (isRevert(answer) || isPassing(answer)) return { fails: isRevert(answer), message };
    // Such words may hold an amount that changes.
    const words = message.replace(/\d+/g, "");
    const count = last?.message === words ? last.count + 1 : 1;
    if (count < REPEATS) {
      this.errors.set(address, { message: words, count });
      return { fails: false, message };
    }
    const [plain] = await this.node.estimate([{ from: address, to: ZERO_ADDRESS }]);
    return { fails: typeof plain === "number", message };
  }

  private async request(questions: Question[], head: number): Promise<void> {
    for (const { address } of questions) this.waiting.add(address);
    try {
      const answers = await this.node.estimate(
        questions.map(({ subject }) => subject),
        head,
      );
      for (const [i, { address, observation }] of questions.entries()) {
        this.answered.push([
          address,
          observation(await this.judge(address, answers[i] as number | RpcFailure)),
        ]);
      }
    } catch (error) {
      const fields = { device: questions[0]?.address, calls: questions.length };
      this.options.log?.warn({ ...fields, error: messageOf(error) }, "cannot estimate gas");
      for (const { address } of questions) this.waiting.delete(address);
    }
  }
}
