import { fstatSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { messageOf } from "../common/errors.js";

/**
 * Makes a command fail if its output was cut. Left alone, `console.log` ignores a failed write,
 * and Node takes a short write to a file, as on a full disk, for a whole one.
 */
export function guardStdout(): void {
  const { stdout } = process;
  if (fstatSync(stdout.fd).isFile()) {
    stdout._write = (chunk: Buffer, _encoding, done) => {
      try {
        writeFileSync(stdout.fd, chunk);
      } catch (error) {
        return done(error as Error);
      }
      done();
    };
  }
  stdout.once("error", (error: NodeJS.ErrnoException) => {
    // A reader such as `head` has all that it wants. The status is the one that a shell expects.
    const isClosed = error.code === "EPIPE";
    if (!isClosed) console.error(`etch: cannot write the output: ${messageOf(error)}`);
    stdout.on("error", () => {});
    process.once("exit", () => {
      process.exitCode ||= isClosed ? 128 + constants.signals.SIGPIPE : 1;
    });
  });
}
