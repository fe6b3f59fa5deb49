import { type Command, InvalidArgumentError, Option } from "commander";
import { FunctionFragment, formatEther } from "ethers";
import {
  checkPolicy,
  POLICY_DEFAULTS,
  provisionCommand,
  readPolicyFile,
} from "../../admin/owner/policy.js";
import { UserError } from "../../common/errors.js";
import * as parse from "../../common/parse.js";
import { plural } from "../../common/units.js";
import { type Policy, PolicyFlag } from "../../protocol/policy.js";

type Call = Policy["calls"][number];

type Term =
  "contract" | "owner" | "relay" | "aggregator" | "maxValue" | "maxFee" | "budget" | "refill";

interface Options extends Partial<Pick<Policy, Term>> {
  from?: string;
  chain?: bigint;
  allow?: Call[];
  domain?: string[];
  delegate?: string[];
  allowMessages?: boolean;
  commitsOnly?: boolean;
  direct?: boolean;
}

function parseCall(text: string): Call {
  if (text === "deploy") return { destination: "0x", selector: "0x" };
  const [address = "", ...rest] = text.split(":");
  const [destination, method] = [parse.address(address), rest.join(":")];
  if (rest.length === 0) return { destination, selector: "0x" };
  if (method.startsWith("0x")) return { destination, selector: parse.hex(4)(method) };
  try {
    if (method.endsWith(")"))
      return { destination, selector: FunctionFragment.from(method).selector };
  } catch {}
  throw new InvalidArgumentError(
    "Give a selector, or a signature such as transfer(address,uint256).",
  );
}

async function buildPolicy(options: Options): Promise<Policy> {
  const { from, chain, allow, domain, delegate, allowMessages, commitsOnly, direct, ...changes } =
    options;
  const earlier = from ? await readPolicyFile(from) : undefined;
  if (earlier && (chain ?? earlier.chainId) !== earlier.chainId)
    throw new UserError("an update cannot change the chain");
  const base = { ...POLICY_DEFAULTS, chainId: chain, ...earlier };
  const { calls, domains, delegates, flags, maxValue } = commitsOnly ? POLICY_DEFAULTS : base;
  const aggregator = direct ? undefined : (changes.aggregator ?? earlier?.aggregator);
  const policy = {
    ...base,
    maxValue,
    ...changes,
    aggregator,
    format: aggregator ? 2 : base.format,
    version: (earlier?.version ?? 0) + 1,
    calls: [...calls, ...(allow ?? [])],
    domains: [...domains, ...(domain ?? [])],
    delegates: [...delegates, ...(delegate ?? [])],
    flags: flags | (allowMessages ? PolicyFlag.allowMessages : 0),
  };
  const { chainId, contract, owner, relay } = policy;
  if (!chainId || !contract || !owner || !relay) {
    throw new UserError(
      "give --chain, --contract, --owner and --relay, or an earlier policy as --from",
    );
  }
  return checkPolicy({ ...policy, chainId, contract, owner, relay });
}

function describe({ version, calls, maxFee, budget, refill, aggregator }: Policy): string {
  const [most, total, daily] = [maxFee, budget, refill].map(formatEther);
  const allowed =
    calls.length > 0 ? `commits and ${plural(calls.length, "other call")}` : "commits alone";
  const through = aggregator
    ? ` Commits go through aggregator ${aggregator}, and cost the device nothing.`
    : "";
  return `Version ${version} allows ${allowed}. Ether: ${most} in fees for one, ${total} in all, refilling by ${daily} a day.${through}`;
}

export default function (command: Command): void {
  const address = (flag: string, what: string) =>
    command.option(`--${flag} <address>`, what, parse.address);
  const wei = (flag: string, what: string, preset: bigint) => {
    const help = `${what} (default: ${formatEther(preset)}ether)`;
    command.option(`--${flag} <amount>`, help, parse.amount);
  };
  command
    .option("--from <file>", "start from this policy, and make its next version")
    .option("--chain <id>", "the one chain that the device signs for", parse.chainId);
  address("contract", "the Notary");
  address("owner", "the key that signs updates and gets the balance back");
  address("relay", "the key that tells the device when it may free readings");
  address("aggregator", "the account whose rounds carry its commits (default: none)");
  command.addOption(
    new Option("--direct", "with --from, go back to direct commits").conflicts("aggregator"),
  );
  wei("max-fee", "the most gas money for one transaction", POLICY_DEFAULTS.maxFee);
  wei("max-value", "the most that one transaction may send", POLICY_DEFAULTS.maxValue);
  wei("budget", "the most that may be spent in a burst", POLICY_DEFAULTS.budget);
  wei("refill", "how much of the budget returns each day", POLICY_DEFAULTS.refill);
  command
    .option(
      "--allow <call>",
      'ADDRESS (transfers), ADDRESS:FUNCTION or "deploy"; up to 8',
      parse.each(parseCall),
    )
    .option(
      "--domain <separator>",
      "an EIP-712 domain that it may sign for; up to 4",
      parse.each(parse.hex(32)),
    )
    .option("--delegate <address>", "an EIP-7702 delegate; up to 2", parse.each(parse.address))
    .option("--allow-messages", "let it sign EIP-191 messages")
    .option(
      "--commits-only",
      "with --from, drop all that the earlier policy allowed besides commits",
    )
    .action(async (options: Options) => {
      const policy = await buildPolicy(options);
      console.error(describe(policy));
      console.log(`etch ${provisionCommand(policy)}`);
    });
}
