// Runs the package's own checks on the files that the user chose.
import { UserError } from "../../src/common/errors.js";
import { decodeText } from "../../src/common/text.js";
import { isAddress } from "../../src/evidence/devices.js";
import { auditAll, type Progress, type Verdict, verify } from "../../src/evidence/index.js";
import { MAX_PROOF_SIZE } from "../../src/evidence/proof/proof.js";
import { ReportBuilder, type ReportContent } from "../../src/evidence/report/content.js";
import { FieldError, type Settings } from "./fields.js";

export type Outcome = { proof: Verdict; owner?: string } | { report: ReportContent };

/** Small enough that the page is drawn between one and the next. */
const CHUNK_SIZE = 1 << 18;

/** A quote inside a reading is escaped, so no export matches these. */
const PROOF_FORMAT = /"format"\s*:\s*"etch-proof\//;
const NAMED_DEVICE = /"device"\s*:\s*"(0x[0-9a-f]{40})"/;

async function unpacked(file: File): Promise<File> {
  if (!file.name.endsWith(".gz")) return file;
  const stream = file.stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = await new Response(stream).blob().catch((cause) => {
    throw new UserError(`${file.name} cannot be unpacked`, { cause });
  });
  return new File([bytes], file.name);
}

async function proofIn(file: File): Promise<string | undefined> {
  if (file.size > MAX_PROOF_SIZE) return undefined;
  const text = decodeText(new Uint8Array(await file.arrayBuffer()));
  return PROOF_FORMAT.test(text) ? text : undefined;
}

/** The proof's word only chooses among the user's devices, or those that the owner vouches for. */
function deviceFor(proof: string, { devices }: Settings): string {
  if (devices?.some((name) => !isAddress(name))) {
    throw new FieldError(
      "devices",
      "For a proof, give an address, or leave this empty and name the owner.",
    );
  }
  const named = NAMED_DEVICE.exec(proof)?.[1];
  const device = devices ? (devices.find((each) => each === named) ?? devices[0]) : named;
  if (!device) throw new UserError("the proof names no device");
  return device;
}

async function auditFiles(
  files: File[],
  settings: Settings,
  onProgress: (progress: Progress) => void,
) {
  const total = files.reduce((sum, { size }) => sum + size, 0);
  let read = 0;
  async function* chunksOf(file: File) {
    for (let at = 0; at < file.size; at += CHUNK_SIZE) {
      const chunk = await file.slice(at, at + CHUNK_SIZE).arrayBuffer();
      // An audit may read the files more than once.
      onProgress({
        stage: read < total ? "Reading the files" : "Checking readings",
        done: read % total,
        total,
      });
      read += chunk.byteLength;
      yield new Uint8Array(chunk);
    }
  }
  const { stream, from, to } = settings;
  const builder = new ReportBuilder();
  const audits = await auditAll(
    files.map((file) => ({ name: file.name, stream: () => chunksOf(file) })),
    {
      ...settings,
      range: { stream, from, to },
      onLeaf: builder.onLeaf,
      onProgress: (progress) => progress.total && onProgress(progress),
    },
  );
  return builder.contentOf(audits, settings);
}

/** Throws whenever the verdict is "cannot check" and there is no report. */
export async function check(
  chosen: File[],
  settings: Settings,
  onProgress: (progress: Progress) => void,
): Promise<Outcome> {
  const files = await Promise.all(chosen.map(unpacked));
  const proof = files.length === 1 ? await proofIn(files[0] as File) : undefined;
  if (proof === undefined) return { report: await auditFiles(files, settings, onProgress) };
  const device = deviceFor(proof, settings);
  return { proof: await verify(proof, { ...settings, device }), owner: settings.owner };
}
