/** Twice the number of strings, keys included. */
function countQuotes(json: string): number {
  let count = 0;
  for (let at = 0; at < json.length; at++) {
    if (json[at] === "\\") at++;
    else if (json[at] === '"') count++;
  }
  return count;
}

/**
 * Whether the text from which a value was parsed gives one key twice. JSON.parse keeps the last,
 * but a person or another parser may read the first, which nothing has checked.
 */
export function repeatsKey(json: string, value: unknown): boolean {
  const plain = JSON.stringify(value);
  return json !== plain && countQuotes(json) > countQuotes(plain);
}
