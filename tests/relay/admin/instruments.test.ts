import assert from "node:assert/strict";
import { test } from "node:test";
import { readInstruments } from "../../../relay/src/admin/owner/instruments.js";
import { saved } from "../cli/cli.js";

const DEVICE = `0x${"1".repeat(40)}`;
const read = (header: string, rows: string[], options = {}) =>
  readInstruments(
    saved([`address;${header}`, ...rows.map((row) => `${DEVICE};${row}`)].join("\n")),
    options,
  );
const untils = async (dates: string[], options = {}) =>
  (
    await read(
      "Serial No.;Valid To",
      dates.map((date) => `7;${date}`),
      options,
    )
  ).instruments.map(({ until }) => until?.replace("T00:00:00.000Z", ""));

test("a date that can be read in only one way", async () => {
  for (const date of [
    ...["2027-03-31", "2027/3/31", "31/03/2027", "3/31/2027", "31.03.2027", "31-Mar-27"],
    ...["31 March 2027", "Mar 31, 2027", "2027-03-31 00:00:00", "3/31/2027 12:00:00 AM"],
    "2027-03-31 02:00+02:00",
  ]) {
    assert.deepEqual(await untils([date]), ["2027-03-31"], date);
  }
  assert.deepEqual(await untils(["01/01/2027"]), ["2027-01-01"]);
  assert.deepEqual(await untils(["01/02/2027", "13/02/2027"]), ["2027-02-01", "2027-02-13"]);
  assert.deepEqual(await untils(["1/2/27"], { dateOrder: "mdy" }), ["2027-01-02"]);
});

test("any other date is refused", async () => {
  for (const dates of [["01/02/2027"], ["13/02/27"], ["01/02/2027", "13/02/2027", "02/13/2027"]]) {
    await assert.rejects(untils(dates), /line 2: .* give --date-order/);
  }
  for (const date of ["46477", "31/02/2027", "2027-03-31 17:00", "31-Mär-27", "31-Foo-27"]) {
    await assert.rejects(untils([date]), /line 2: the until is .* Write a date as/);
  }
});

test("a serial that a spreadsheet has spoilt is refused", async () => {
  for (const serial of ["1.23457E+11", "1,23457E+11", "#N/A", "#REF!", "########", "A\u200b1"]) {
    await assert.rejects(read("serial", [serial]), /line 2: the serial is/);
  }
  for (const serial of ['="007"', "System.Object[]", "System.Collections.Generic.List`1[x]"]) {
    await assert.rejects(read("serial", [serial]), /line 2: the serial is .* formula/);
  }
  assert.equal((await read("serial", ["12E45"])).instruments[0].serial, "12E45");
});

test("a column that may bear on a verdict is never dropped unasked", async () => {
  for (const [heading, cell] of [
    ["Gültig bis", "31.03.2027"],
    ["Cal due", "soon"],
    ["Expires", "never"],
  ]) {
    const sheet = [`serial;until;${heading}`, [`7;;${cell}`]] as [string, string[]];
    await assert.rejects(read(...sheet), new RegExp(`--ignore-column "${heading}"`));
    assert.deepEqual((await read(...sheet, { ignoreColumn: [heading] })).ignored, []);
  }
  assert.deepEqual((await read("serial;Room;Cal due", ["7;Cellar;"])).ignored, ["Room"]);
});
