import type { Command } from "commander";
import { BINDINGS_OUTPUT } from "../../admin/output-kinds.js";
import { readUserText } from "../../common/files.js";
import { writeOutput } from "../../common/output.js";
import { type BindgenOptions, bindgen } from "../../tools/bindgen/bindgen.js";

/** Hardhat's build-info files hold every source and syntax tree. */
const FILE_SIZE_MAX = 256 * 2 ** 20;

export default function (command: Command): void {
  command
    .argument("<file>", "JSON: an ABI, the output of solc, Foundry or Hardhat, or EIP-712 types")
    .option("--prefix <name>", "starts each C name (default: from the contract or the file)")
    .option("--contract <name>", "which one, if the file holds several")
    .option("--only <function...>", "leave out the other functions")
    .option("-o, --output <file>", "write the header here")
    .action(async (file: string, options: BindgenOptions & { output?: string }) => {
      const header = bindgen(file, await readUserText(file, FILE_SIZE_MAX), options);
      await writeOutput(options.output, [header], BINDINGS_OUTPUT);
    });
}
