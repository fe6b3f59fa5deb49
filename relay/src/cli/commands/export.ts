import { type Command, Option } from "commander";
import { CSV_HEADER, exportRows } from "../../admin/csv.js";
import {
  exportDevice,
  noRightEdge,
  onChain,
  type Selection,
  selectDated,
  selectedBatches,
  selectWindow,
} from "../../admin/export.js";
import { CSV_OUTPUT, EXPORT_OUTPUT } from "../../admin/output-kinds.js";
import { UserError } from "../../common/errors.js";
import { writeOutput } from "../../common/output.js";
import * as parse from "../../common/parse.js";
import { plural } from "../../common/units.js";
import { connect } from "../../eth/node.js";
import { ChainView } from "../../evidence/chain-view.js";
import { chooseDevices, namesIn } from "../../evidence/devices.js";
import { type FinalBatch, isWindow, type Range, type Window } from "../../evidence/final-batch.js";
import { readRecords } from "../../evidence/owner-records.js";
import type { Hex } from "../../protocol/bytes.js";
import type { Config } from "../../server/config.js";
import { readChain } from "../../store/chain-state.js";
import { describeLoss, lostRanges, streamsOf } from "../../store/final-batches.js";
import { settledBlock } from "../../store/rounds.js";
import type { Store } from "../../store/store.js";
import { DEVICES_HELP, withoutLabels } from "../options/devices.js";
import { addRangeOptions, rangeOf } from "../options/range.js";
import { addConfigOption, type StoreOptions, withStore } from "../options/store.js";

interface Options extends StoreOptions, Range, Window {
  format?: "jsonl" | "csv";
  output?: string;
  owner?: Hex;
  fromBlock: number;
  rpc?: string;
}

const wantsCsv = ({ format, output }: Options): boolean =>
  (format ?? output?.toLowerCase().split(".").at(-1)) === "csv";

const countOutside = ({ first, count }: FinalBatch, { from = 0, to = Infinity }: Range): number =>
  Math.min(count, Math.max(0, from - first) + Math.max(0, first + count - 1 - to));

const nodeOf = ({ chain }: Config, { rpc }: Options) =>
  connect(rpc ?? (chain.rpc[0] as string), BigInt(chain.id));

async function findDevices(store: Store, config: Config, texts: string[], options: Options) {
  const { owner, fromBlock } = options;
  const readFleet = async () => {
    const { chainId, contracts } = await readChain(store);
    const view = {
      node: nodeOf(config, options),
      chainId,
      fromBlock,
      finality: config.chain.finality,
    };
    const chain = await ChainView.open({
      ...view,
      contracts: contracts.map(({ address }) => address),
    });
    return readRecords(chain, owner as Hex);
  };
  const names = namesIn(texts);
  return chooseDevices(
    names && (await withoutLabels(store, names)),
    options,
    owner ? readFleet : undefined,
  );
}

async function select(
  store: Store,
  config: Config,
  devices: Hex[],
  options: Options,
): Promise<Selection[]> {
  const ranges = [rangeOf(options)];
  const toBlock = await settledBlock(store);
  if (!isWindow(options))
    return devices.map((device) => ({ device, ranges, fromBlock: 0, toBlock }));

  const window = await onChain(nodeOf(config, options), options, toBlock);
  const selections: Selection[] = [];
  const open: Hex[] = [];
  for (const device of devices) {
    const needsEdge = !wantsCsv(options) && (await streamsOf(store, device)).length > 0;
    const selection = await (needsEdge ? selectWindow : selectDated)(
      store,
      device,
      window,
      toBlock,
    );
    if (selection) selections.push(selection);
    else open.push(device);
  }
  if (open.length > 0) throw noRightEdge(open, options.until as number);
  return selections;
}

async function* render(
  store: Store,
  selections: Selection[],
  isCsv: boolean,
): AsyncGenerator<string> {
  let count = 0;
  let exposed = 0;
  const empty: Hex[] = [];
  for (const selection of selections) {
    const { device, ranges } = selection;
    const before = count;
    // An export that is silently short would read as complete.
    for (const range of ranges) {
      for (const lost of await lostRanges(store, device, range))
        console.error(`Warning: ${describeLoss(lost)}.`);
    }
    if (isCsv) {
      for await (const [batch, shown] of selectedBatches(store, selection)) {
        yield (count++ === 0 ? CSV_HEADER : "") + exportRows(batch, shown);
      }
    } else {
      yield* exportDevice(store, selection, (batch, shown) => {
        count++;
        if (!batch.salted) exposed += countOutside(batch, shown);
      });
    }
    if (count === before) empty.push(device);
  }

  const lack = `the database has no final readings of ${empty.join(", ")} to export`;
  if (count === 0) throw new UserError(lack);
  if (empty.length > 0) console.error(`Warning: ${lack}.`);
  const toBlock = selections.reduce((last, each) => Math.max(last, each.toBlock), 0);
  console.error(`Exported ${plural(count, "batch", "batches")}, up to block ${toBlock}.`);
  if (exposed > 0) {
    console.error(
      `Warning: the file has unsalted hashes of ${plural(exposed, "leaf", "leaves")} outside the range, against which its holder can check guesses.`,
    );
  }
}

export default function (command: Command): void {
  addRangeOptions(addConfigOption(command))
    .argument("<devices...>", DEVICES_HELP)
    .option("--owner <address>", "whose records give serials, and all devices", parse.address)
    .option(
      "--from-block <number>",
      "where those start: the Notary's deployment",
      parse.integer(),
      0,
    )
    .option("--rpc <url>", "the node to ask about a window or an owner; default: the relay's")
    .addOption(
      new Option("--format <name>", "default: csv for a .csv file, else jsonl").choices([
        "jsonl",
        "csv",
      ]),
    )
    .option("-o, --output <file>", "write it here")
    .action((texts: string[], options: Options) =>
      withStore(options, "existing", async (store, config) => {
        const devices = await findDevices(store, config, texts, options);
        const isCsv = wantsCsv(options);
        const lines = render(store, await select(store, config, devices, options), isCsv);
        await writeOutput(options.output, lines, isCsv ? CSV_OUTPUT : EXPORT_OUTPUT);
      }),
    );
}
