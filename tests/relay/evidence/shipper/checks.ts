// The two checks on a story, with their verdicts as words.
import { audit, formatReport, verify } from "../../../../relay/src/evidence/index.js";
import { balancer, CHAIN_ID, NOTARY } from "./chain.js";
import { DEVICE, type Story } from "./story.js";

export const SERIAL = { type: "instrument", serial: "T-1" };
export const expected = { chainId: CHAIN_ID, contracts: [NOTARY], device: DEVICE };

export const filesOf = (...files: string[][]) =>
  files.map((lines) => ({ name: "export", stream: () => [lines.join("\n")] }));

/** A bug in the verifier is not a verdict. */
function wordsOf(error): string {
  if (/^(Type|Range)Error/.test(`${error.cause}`)) throw error.cause;
  return `${error.verdict}: ${error.message}`;
}

/** The report as the command prints it. */
export async function audited(story: Story, options = {}, ...files: string[][]): Promise<string> {
  const sources = filesOf(...(files.length > 0 ? files : [story.exported()]));
  return audit(sources, { ...expected, rpc: balancer(story.chain), ...options }).then(
    formatReport,
    wordsOf,
  );
}

export const verified = (story: Story, options = {}, proof = story.proofOf(story.facts.at(-1)!)) =>
  verify(proof, { ...expected, rpc: balancer(story.chain), ...options }).then(
    (verdict) => (verdict.valid ? "valid" : `invalid: ${verdict.reason}`),
    wordsOf,
  );
