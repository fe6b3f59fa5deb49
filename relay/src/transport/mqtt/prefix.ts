import { UserError } from "../../common/errors.js";

/** With Etch's own four levels, these are within the eight and the 256 bytes of AWS IoT Core. */
const MAX_LEVELS = 4;
const MAX_LENGTH = 64;

/** Checks a user's topic prefix. It goes into filters and access lists, so it may hold no syntax. */
export function topicPrefix(text: string): string {
  const levels = text.split("/");
  const isPlain = levels.every((level) => /^[\w.-]+$/.test(level));
  if (isPlain && levels.length <= MAX_LEVELS && text.length <= MAX_LENGTH) return text;
  throw new UserError(
    `It must be like acme/lab: up to ${MAX_LEVELS} levels of letters, digits, ".", "_" and "-", in ${MAX_LENGTH} characters.`,
  );
}
