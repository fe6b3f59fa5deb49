import type { Command } from "commander";
import { VERIFIER_OUTPUT } from "../../admin/output-kinds.js";
import { writeOutput } from "../../common/output.js";
import { readBuiltPage } from "../../common/paths.js";

export default function (command: Command): void {
  command
    .option("-o, --output <file>", "write it here")
    .action(async ({ output }: { output?: string }) =>
      writeOutput(output, [await readBuiltPage("verifier.html")], VERIFIER_OUTPUT),
    );
}
