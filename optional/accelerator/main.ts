import { writeFileSync } from "node:fs";
import { Command, InvalidArgumentError, Option } from "commander";
import { integer } from "../../relay/src/common/parse.js";
import { WORKLOADS, type Workload } from "./count.js";
import { CORTEX_M, type Machine } from "./machine.js";
import { VIRTEX_6 } from "./papers.js";
import { besideThePaper, chart, counts, payOff, unrollings } from "./tables.js";

const PAYLOAD_MAX = 131_072;
const READING_MAX = 512;

const number = (least: number) => (text: string) => {
  if (/^\d{1,9}(\.\d+)?$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`It must be a number from ${least} up.`);
};

function rounds(text: string): number {
  if (Object.hasOwn(VIRTEX_6, text)) return Number(text);
  throw new InvalidArgumentError(`It must be one of ${Object.keys(VIRTEX_6).join(", ")}.`);
}

const command = new Command("accelerator")
  .description("Would hardware pay off? With no --payload, prints the tables of the manual.")
  .addOption(new Option("--workload <name>", "the job").choices(WORKLOADS).default("ethereum"))
  .option("--payload <bytes>", "of the transaction, or of each reading", integer(0, PAYLOAD_MAX))
  .option("--mhz <clock>", "of the CPU", number(0.001), CORTEX_M.mhz)
  .option("--cycles-per-instruction <n>", "on average", number(0.1), CORTEX_M.cyclesPerInstruction)
  .option("--bus-cycles <n>", "of the CPU, to move 32 bits", number(0), CORTEX_M.busCycles)
  .option("--depth <blocks>", "hashed for each interrupt", integer(1), CORTEX_M.depth)
  .option("--wake-us <time>", "to sleep and be woken (default: Zephyr's)", number(0))
  .option("--point-us <time>", "of a point multiplication", number(0), CORTEX_M.pointUs)
  .option("--sha256-us <time>", "of a block", number(0), CORTEX_M.sha256Us)
  .option("--sha512-us <time>", "of a block", number(0), CORTEX_M.sha512Us)
  .option("--rounds <n>", "for each clock of the Keccak core", rounds, CORTEX_M.rounds)
  .option("--core-mhz <clock>", "of that core (default: the paper's Virtex-6)", number(0.001))
  .option("--chart <file>", "write the break-even chart, as SVG")
  .parse();

const options = command.opts<Machine & { workload: Workload; payload?: number; chart?: string }>();
const { workload, payload } = options;

if (payload === undefined) {
  console.log(counts());
  console.log(besideThePaper(options));
  console.log(
    payOff(options, [
      ["ethereum", 32],
      ["ethereum", 32_768],
      ["sawtooth", 32],
      ["batch", 32],
    ]),
  );
  console.log(unrollings(options, 32_768));
} else if (workload === "batch" && payload > READING_MAX) {
  command.error(`error: a reading is at most ${READING_MAX} bytes`);
} else {
  console.log(payOff(options, [[workload, payload]]));
}
if (options.chart) writeFileSync(options.chart, chart(options));
