// Dates as spreadsheets write them. One that could be read in two ways is never guessed at.
import { UserError } from "../common/errors.js";
import * as parse from "../common/parse.js";

/** Whether the day or the month comes first in a date such as 01/02/2027. */
export type DateOrder = "dmy" | "mdy";

const MONTHS =
  "january february march april may june july august september october november december".split(
    " ",
  );

const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/;
const YEAR_LAST = /^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)$/;
const DAY_THEN_NAME = /^(\d\d?)(?:st|nd|rd|th|\.)?[- /]([a-z]{3,9})\.?,?[- /](\d{4}|\d\d)$/i;
const NAME_THEN_DAY = /^([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})$/i;
/** What a spreadsheet adds to a date when its cell is formatted as a date and time. */
const MIDNIGHT = /[ T](0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM)$/i;

const monthOf = (name = ""): number =>
  MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;

export const looksLikeDate = (text: string): boolean =>
  /\b\d{1,4}[-/.] ?\d\d?[-/.] ?\d{2,4}(\b|T)/.test(text) ||
  [DAY_THEN_NAME, NAME_THEN_DAY].some((form) => form.test(text.replace(MIDNIGHT, "")));

/** The order that a date's own numbers show: 31/03/2027 can only have its day first. */
function orderOf(text: string): DateOrder | undefined {
  const [, first, second, year] = YEAR_LAST.exec(text.replace(MIDNIGHT, "")) ?? [];
  if (year?.length !== 4) return undefined;
  return Number(first) > 12 ? "dmy" : Number(second) > 12 ? "mdy" : undefined;
}

/** The order of a sheet's dates, if some show it and none shows the other. */
export function orderAmong(dates: string[]): DateOrder | undefined {
  const orders = new Set(dates.flatMap((text) => orderOf(text) ?? []));
  return orders.size === 1 ? [...orders][0] : undefined;
}

type Part = string | number | undefined;

function partsOf(
  text: string,
  order?: DateOrder,
): [year: Part, month: Part, day: Part] | undefined {
  let match = YEAR_FIRST.exec(text);
  if (match) return [match[1], match[2], match[3]];
  match = DAY_THEN_NAME.exec(text);
  if (match) return [match[3], monthOf(match[2]), match[1]];
  match = NAME_THEN_DAY.exec(text);
  if (match) return [match[3], monthOf(match[1]), match[2]];
  const [, first, second, year] = YEAR_LAST.exec(text) ?? [];
  if (!year) return undefined;
  const isSymmetric = year.length === 4 && Number(first) === Number(second);
  const known = order ?? orderOf(text) ?? (isSymmetric ? "dmy" : undefined);
  if (!known) {
    throw new UserError(
      "Its day and month could be either way round; give --date-order dmy or --date-order mdy.",
    );
  }
  return known === "dmy" ? [year, second, first] : [year, first, second];
}

/** As ISO 8601 in UTC. A date alone is its first moment, and any other time needs its zone. */
export const sheetDate =
  (order?: DateOrder) =>
  (text: string): string => {
    const parts = partsOf(text.replace(MIDNIGHT, ""), order);
    if (!parts) return parse.time(text.replace(/^(\S+) (?=\d)/, "$1T").replace(/ ?UTC$/, "Z"));
    const [year = "", month, day] = parts.map((part) => `${part}`.padStart(2, "0"));
    return parse.time(`${year.padStart(4, "20")}-${month}-${day}`);
  };
