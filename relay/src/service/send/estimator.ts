import { messageOf } from "../../common/errors.js";
import type { Account, Plan } from "../../domain/account.js";
import type { Context } from "../../domain/context.js";
import { heldAttempt } from "../../domain/sender/attempts.js";
import { isStalled } from "../../domain/sender/fees.js";
import { type Attempt, SendResult } from "../../domain/sender/sender.js";
import type { ChainNode, GasQuestion } from "../../eth/node.js";
import { isRevert } from "../../eth/node-messages.js";
import type { RpcFailure } from "../../eth/rpc.js";
import type { Hex } from "../../protocol/bytes.js";
import { decodeTransaction, intrinsicGas } from "../../protocol/transaction.js";
import type { UnitOfWork } from "../../store/unit-of-work.js";
import type { EngineOptions } from "../options.js";

/** An account gets this many estimates for each nonce that it uses, and then one a minute. */
const BURST = 4;
const INTERVAL_MS = 60_000;
/** Of EIP-7623: the most that a byte of data adds to the least gas limit. */
const FLOOR_GAS_PER_BYTE = 40;

type Answer = number | RpcFailure;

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

function aboutSweep({
  sender: { address },
  device,
}: Account): Pick<Question, "subject" | "observation"> {
  return {
    subject: { from: address, to: device?.owner ?? address, value: 1n },
    observation:
      (gas) =>
      ({ sender, device }) => {
        if (device) device.sweepGas = typeof gas === "number" ? gas : 0;
        sender.lookupAt = 0;
      },
  };
}

function aboutCall(call: Attempt): Pick<Question, "subject" | "observation"> {
  const tx = decodeTransaction(call.raw as Buffer);
  return {
    subject: tx,
    observation:
      (gas) =>
      ({ sender }, context) => {
        const attempt = heldAttempt(sender, call);
        if (!attempt) return;
        attempt.sendResult = SendResult.none;
        if (typeof gas === "number") {
          attempt.gasNeeded = gas;
        } else if (isRevert(gas) || isStalled(sender, attempt, context)) {
          // It will fail, and must be mined all the same: it needs only what gets it into a block.
          const floor = 21_000 + FLOOR_GAS_PER_BYTE * tx.data.length;
          attempt.gasNeeded = Math.max(Number(intrinsicGas(tx)), floor);
        } else {
          attempt.sendResult = SendResult.refused;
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

  async ask(questions: Question[]): Promise<void> {
    if (questions.length === 0) return;
    const requests = [
      questions.filter(({ alone }) => !alone),
      ...questions.filter(({ alone }) => alone).map((question) => [question]),
    ];
    const all = Promise.all(requests.map((request) => this.request(request)));
    await Promise.race([all, this.options.estimateTimeout?.() ?? all]);
  }

  get hasAnswers(): boolean {
    return this.answered.length > 0;
  }

  takeAnswers(): [Hex, Observation][] {
    for (const [address] of this.answered) this.waiting.delete(address);
    return this.answered.splice(0);
  }

  private async request(questions: Question[]): Promise<void> {
    for (const { address } of questions) this.waiting.add(address);
    try {
      const answers = await this.node.estimate(questions.map(({ subject }) => subject));
      for (const [i, { address, observation }] of questions.entries()) {
        this.answered.push([address, observation(answers[i] as Answer)]);
      }
    } catch (error) {
      const fields = { device: questions[0]?.address, calls: questions.length };
      this.options.log?.warn({ ...fields, error: messageOf(error) }, "cannot estimate gas");
      for (const { address } of questions) this.waiting.delete(address);
    }
  }
}
