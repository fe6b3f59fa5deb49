import assert from "node:assert/strict";
import { test } from "node:test";
import { getAddress, hexlify, parseUnits, randomBytes } from "ethers";
import * as parse from "../../../relay/src/common/parse.js";

test("checksums are ethers'", () => {
  for (let i = 0; i < 200; i++) {
    const address = hexlify(randomBytes(20));
    assert.equal(parse.address(getAddress(address)), address);
  }
});

test("an amount needs its unit, and is exact", () => {
  assert.equal(
    parse.amount("123456.000000000000000001ether"),
    parseUnits("123456.000000000000000001"),
  );
  assert.equal(parse.amount("1.5 gwei"), parseUnits("1.5", "gwei"));
  for (const text of [
    "1",
    "0,5ether",
    "0.5wei",
    "-1wei",
    "1e3wei",
    "1constructor",
    `${2n ** 256n}wei`,
  ]) {
    assert.throws(() => parse.amount(text), /with its unit/, text);
  }
});

test("a time has one meaning, whatever the machine's zone", () => {
  assert.equal(parse.time("2027-03-31"), "2027-03-31T00:00:00.000Z");
  assert.equal(parse.time("2027-03-31T01:00+02:00"), "2027-03-30T23:00:00.000Z");
  for (const text of ["01/02/2027", "2027-02-30", "2027-13-01", "2027-03-31T12:00", "46000"]) {
    assert.throws(() => parse.time(text), /Write a date/, text);
  }
});
