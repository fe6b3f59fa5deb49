import assert from "node:assert/strict";
import { after } from "node:test";
import fc from "fast-check";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { PacketHandler } from "../../../relay/src/service/packets/packet-handler.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { column, query } from "../../../relay/src/store/session.js";
import { openStore } from "../../../relay/src/store/store.js";
import { fragmentsOf, SignedSession, status } from "../../relay/support/packets.js";
import { fuzz } from "./fuzz.js";

const CHALLENGE = Buffer.alloc(8, 7);
/** Three exchanges of 1,108 bytes in hex, and their indices. */
const MOST_STATE = 8500;

const store = await openStore(":memory:");
after(() => store.close());
const session = new SignedSession(Buffer.alloc(32, 1));
const { address: device } = session;
await enrol(store, [{ address: device }]);
session.open(Buffer.concat([session.hello(), CHALLENGE]));
const messages = [10, 300, 1024].map((size) => Buffer.alloc(size, 0xf9));
const signed = messages.map((message) => session.wrap(message));

const bytes = (maxLength: number) =>
  fc.uint8Array({ maxLength, size: "max" }).map((array) => Buffer.from(array));
const id = fc.nat(4);
const damaged = (sound: fc.Arbitrary<Buffer>) =>
  fc.tuple(sound, fc.nat(), fc.nat(255), fc.boolean()).map(([packet, at, byte, cuts]) => {
    const copy = Buffer.from(packet).fill(byte, at % packet.length, (at % packet.length) + 1);
    return cuts ? copy.subarray(0, at % packet.length) : copy;
  });
const genuine = fc.constantFrom(session.hello(), ...signed, ...messages);
const whole = fc.oneof(genuine, damaged(genuine), bytes(100));
const split = fc
  .tuple(id, whole, fc.constantFrom(51, 52, 500, 1102, 4000), fc.boolean())
  .map((args) => fragmentsOf(...args));
const stray = fc.oneof(
  whole,
  fc.tuple(id, fc.nat(2 ** 32 - 1)).map((args) => status(...args)),
  fc
    .tuple(fc.nat(0x83), id, bytes(1110))
    .map(([first, id, data]) => Buffer.concat([Buffer.of(first, 0, id), data])),
);
const burst = fc.oneof(
  split,
  split.chain((fragments) => fc.shuffledSubarray(fragments)),
  fc.array(stray, { maxLength: 4 }),
);

fuzz(
  "whatever a carrier sends, the relay takes only what was signed, in order, and stays small",
  150,
  fc.asyncProperty(fc.array(burst, { maxLength: 8 }), async (bursts) => {
    await query(store, "delete from links");
    let last = -1;
    const handler: PacketHandler = new PacketHandler({
      ...{ store, key: signingKey(Buffer.alloc(32, 2)), now: () => 0 },
      newChallenge: () => `0x${CHALLENGE.toString("hex")}`,
      async deliver(group) {
        for (const { payload } of group) {
          const position = messages.findIndex((message) => message.equals(payload));
          assert(position > last);
          last = position;
        }
        handler.hold(device, Buffer.concat([Buffer.of(0xf9, 3, 0xfd), Buffer.alloc(1021, 16)]));
      },
    });
    for (const packets of [[session.hello()], ...bursts].filter(({ length }) => length > 0)) {
      const group = packets.map((payload) => ({ device, payload }));
      for (const [, { length }] of await handler.fromCarrier("phone", group))
        assert(length <= 1102);
      assert((await column<string>(store, "select state from links"))[0]!.length < MOST_STATE);
    }
  }),
);
