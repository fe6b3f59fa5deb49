// The file that carries an update to the owner's machine, and its signatures back.
import { z } from "zod";
import { messageOf, UserError } from "../../common/errors.js";
import { readUserText } from "../../common/files.js";
import { type OutputKind, writeOutput } from "../../common/output.js";
import { printable } from "../../common/units.js";
import { fromHex, toHex } from "../../protocol/bytes.js";
import { recoverAddress } from "../../protocol/keys.js";
import { decodePolicy, encodePolicy, policyDigests } from "../../protocol/policy.js";
import { checkPolicy } from "./policy.js";
import { byFormat, type SignedUpdate, type Update } from "./updates.js";

const FORMAT = "etch-update/1";
/** Over a million devices. */
const MAX_SIZE = 256 << 20;

const REQUEST: OutputKind = {
  name: "an unsigned update",
  start: /^\{"format":"etch-update\/\d+","policy"/,
};
const SIGNED: OutputKind = { name: "an update", start: /^\{"format":"etch-update\// };

const hex = (bytes: string) =>
  z
    .string()
    .regex(
      new RegExp(`^0x([0-9a-f]{2})${bytes}$`),
      "it must be 0x and lower-case hex, of the right length",
    );

const schema = z.strictObject({
  format: z.literal(FORMAT),
  signer: hex("{20}").optional(),
  policy: hex("{1,1024}"),
  devices: z.array(
    z.strictObject({
      address: hex("{20}"),
      format: z.literal([1, 2]),
      signature: hex("{65}").optional(),
    }),
  ),
});

export function writeUpdate(
  path: string | undefined,
  update: Update & Partial<SignedUpdate>,
): Promise<void> {
  const { policy, devices, signer, signatures = [] } = update;
  const head = JSON.stringify({ format: FORMAT, signer, policy: toHex(encodePolicy(policy)) });
  const lines = devices.map((device, i) =>
    JSON.stringify({ ...device, signature: signatures[i] && toHex(signatures[i]) }),
  );
  const text = `${head.slice(0, -1)},"devices":[\n${lines.join(",\n")}\n]}\n`;
  return writeOutput(path, [text], signer ? SIGNED : REQUEST);
}

export async function readUpdate(path: string) {
  const text = await readUserText(path, MAX_SIZE);
  try {
    const { data, error } = schema.safeParse(JSON.parse(text));
    if (!data)
      throw new UserError(`${error.issues[0]?.path.join(".")}: ${error.issues[0]?.message}`);
    if (new Set(data.devices.map(({ address }) => address)).size < data.devices.length) {
      throw new UserError("it lists a device twice");
    }
    return { ...data, policy: checkPolicy(decodePolicy(fromHex(data.policy))) };
  } catch (cause) {
    throw new UserError(`${path} holds no update: ${printable(messageOf(cause))}`, { cause });
  }
}

/** Checks every signature, since a device would ignore a bad one, and its version would be spent. */
export async function readSignedUpdate(path: string): Promise<SignedUpdate> {
  const { policy, devices, signer } = await readUpdate(path);
  if (!signer) throw new UserError(`${path} is not signed; etch owner sign does that`);
  const digestsIn = byFormat(policy, policyDigests);
  const signatures = devices.map(({ address, format, signature: digits = "0x" }) => {
    const signature = fromHex(digits);
    if (recoverAddress(digestsIn(format)(address), signature) === signer) return signature;
    throw new UserError(`${path} has been altered: ${signer} did not sign this for ${address}`);
  });
  return { policy, devices, signer, signatures };
}
