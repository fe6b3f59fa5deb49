import assert from "node:assert/strict";
import { test } from "node:test";
import { readEnrolments } from "../../../relay/src/admin/enrolment/import.js";
import { saved } from "../cli/cli.js";

// The first is one of EIP-55's examples.
const [A, B] = ["0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed", `0x${"0".repeat(39)}1`];

const read = async (content: string | Buffer) =>
  (await readEnrolments(saved(content))).map(({ address, label }) => [address, label]);

test("each way of saving one sheet gives the same devices", async () => {
  for (const text of [
    `address,label\n${A},"Kühlraum, 1; ""Nord"""\n${B},\n`,
    `\ufeffLabel;Device Address;\r\n"Kühlraum, 1; ""Nord""";${A};\r\n;;\r\n;'${B};\r\n`,
    `sep=\t\nFleet, spring\n\nADDRESS \tName\r ${A} \t"Kühlraum, 1;\n""Nord"""\r${B}\r${B}`,
  ]) {
    assert.deepEqual(await read(text), [
      [A.toLowerCase(), 'Kühlraum, 1; "Nord"'],
      [B, undefined],
    ]);
  }
});

test("a sheet that could be misread is refused, with its line", async () => {
  const cases: [string | Buffer, RegExp][] = [
    [`address\n${A}\n${A.replace("5a", "5b")}`, /line 3: .*not its checksum/],
    ["address\n5.18E+47", /line 2: the address is "5.18E\+47"/],
    [`address,label\n${A},a,b`, /line 2 has more cells/],
    [`address,label\n,a`, /line 2 has no address/],
    [`address,label\n${A},a\n${A.toLowerCase()},b`, /lines 2 and 3 say different things/],
    [`address,label\n${A},"a\n${B},b`, /Quote Not Closed/],
    [`address,Address\n${A},${B}`, /two columns/],
    [`${A},a`, /no column is headed "address"/],
    ["address\n", /lists no devices/],
    [
      Buffer.from(`address,label\n${A},4 \xc2\xb0C\n${B},9 \xb0C`, "latin1"),
      /partly UTF-8, but line 3 is not/,
    ],
    [Buffer.from(`\xef\xbb\xbfaddress,label\r${B},9 \xb0C`, "latin1"), /line 2 is not/],
    [Buffer.from("PK\x03\x04\x14\0"), /is not text/],
    ["address\n\x1b[2J", /the address is "\\u\{1b\}\[2J"/],
  ];
  for (const [content, why] of cases) await assert.rejects(read(content), why);
});

test("UTF-16 and Windows-1252 give the same labels as UTF-8", async () => {
  const text = `Device Address;Device Name\r\n${B};Kühlraum 4 °C €\r\n`;
  const littleEndian = Buffer.from(`\ufeff${text}`, "utf16le");
  const windows = Buffer.from(text.replace("€", "\x80"), "latin1");
  for (const bytes of [littleEndian, Buffer.from(littleEndian).swap16(), windows]) {
    assert.deepEqual(await read(bytes), [[B, "Kühlraum 4 °C €"]]);
  }
});

test("a million empty rows change nothing but the line numbers", async () => {
  const empty = "\r\n,,,\r\n".repeat(500_000);
  assert.deepEqual(await read(`Fleet\r\naddress,Serial No.${empty}${B},7`), [[B, "7"]]);
  await assert.rejects(read(`address${empty}x`), /line 1000001: the address is "x"/);
});
