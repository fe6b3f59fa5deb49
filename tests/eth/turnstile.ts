/** The contract of samples/pay_to_unlock. */
import { readFileSync } from "node:fs";
import { packagePath } from "../../relay/src/common/paths.js";
import { compile } from "../../relay/src/tools/contracts/compile.js";

export const readTurnstileFile = (name: string) =>
  readFileSync(packagePath(`samples/pay_to_unlock/${name}`), "utf8");

export const turnstile = compile({ "Turnstile.sol": readTurnstileFile("Turnstile.sol") })
  .Turnstile!;
