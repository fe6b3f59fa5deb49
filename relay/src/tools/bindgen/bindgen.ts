import { basename } from "node:path";
import { messageOf, UserError } from "../../common/errors.js";
import { findAbi, parseEntries } from "./abi.js";
import { Header } from "./header.js";
import { snakeCase } from "./names.js";
import { parseStructs } from "./typed-data.js";
import { within } from "./types.js";

export interface BindgenOptions {
  prefix?: string;
  contract?: string;
  only?: string[];
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new UserError(`it is not JSON: ${messageOf(cause)}`, { cause });
  }
}

function newHeader(prefix: string): Header {
  if (!/^[A-Za-z]\w*$/.test(prefix) || /^etch(_|$)/.test(prefix)) {
    throw new UserError(`${JSON.stringify(prefix)} cannot start a name in C; give a --prefix`);
  }
  return new Header(prefix);
}

/** The C header for the text of an ABI file, or of EIP-712 data. `path` names the file. */
export function bindgen(path: string, text: string, options: BindgenOptions = {}): string {
  return within(path, () => {
    const json = parseJson(text);
    const fileName = basename(path).split(".")[0] ?? "";

    if (typeof json === "object" && json !== null && "types" in json) {
      const header = newHeader(options.prefix ?? snakeCase(fileName));
      for (const struct of parseStructs(json.types)) header.addStruct(struct);
      return header.toString();
    }

    const { name = fileName, abi } = findAbi(json, options.contract);
    const header = newHeader(options.prefix ?? snakeCase(name));
    // Before version 0.8, solc's --combined-json held the ABI as a string.
    header.addCalls(parseEntries(typeof abi === "string" ? parseJson(abi) : abi, options.only));
    return header.toString();
  });
}
