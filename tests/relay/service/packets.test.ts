// Fragments and envelopes, with a stand-in for the engine that says what each test tells it to.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, type TestContext, test } from "node:test";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { encodeRlp } from "../../../relay/src/protocol/rlp.js";
import { PacketHandler } from "../../../relay/src/service/packets/packet-handler.js";
import { enrol, revoke } from "../../../relay/src/store/enrolment.js";
import { column } from "../../../relay/src/store/session.js";
import { openStore } from "../../../relay/src/store/store.js";
import { decodeDownlink } from "../support/codec.js";
import { fragmentsOf, indexOf, joinReply, SignedSession, status } from "../support/packets.js";
import { startPostgres } from "../support/servers.js";

const [PROGRESS, FINAL, POLICY, ANSWER] = [16, 17, 21, 24];
const message = (type: number, size: number) => encodeRlp([type, randomBytes(size)]);
const key = signingKey(randomBytes(32));
const postgres = await startPostgres();
after(postgres.stop);

async function start(t: TestContext, database = ":memory:") {
  const store = await openStore(database);
  t.after(() => store.close());
  const session = new SignedSession();
  const { address: device } = session;
  await enrol(store, [{ address: device }]);
  const world = { now: 0, taken: [] as Uint8Array[], says: [message(PROGRESS, 200)], dies: false };

  const relays = [0, 1].map(() => {
    const handler: PacketHandler = new PacketHandler({
      ...{ store, key, now: () => world.now },
      async deliver(messages) {
        if (world.dies) throw new Error("killed");
        world.taken.push(...messages.map(({ payload }) => payload));
        for (const said of world.says) handler.hold(device, said);
      },
    });
    return handler;
  });
  /** With no carrier, through the broker. */
  async function send(payloads: Buffer[], carrier?: string, relay = relays[0]!) {
    const group = payloads.map((payload) => ({ device, payload }));
    const outbound = await (carrier ? relay.fromCarrier(carrier, group) : relay.fromBroker(group));
    return outbound.map(([, packet]) => packet);
  }
  const open = async (boot = session) => boot.open((await send([boot.hello()], "phone"))[0]!);
  return { store, session, device, world, relays, send, open };
}

const DATABASES = { SQLite: async () => ":memory:", PostgreSQL: postgres.database };

for (const [name, database] of Object.entries(DATABASES)) {
  test(`on ${name}, a message is joined once from fragments that two relays share`, async (t) => {
    const { world, relays, send } = await start(t, await database());
    const sent = message(3, 1010);
    const fragments = fragmentsOf(7, sent).reverse();
    const replies = await Promise.all(
      [...fragments, ...fragments.slice(1)].map((each, i) => send([each], "", relays[i % 2])),
    );
    assert.deepEqual(world.taken, [sent]);
    assert.deepEqual([joinReply(replies.find(({ length }) => length > 1)!)], world.says);
  });
}

test("each side sends again only what the other lacks", async (t) => {
  const { world, send } = await start(t);
  const [a, b, c, d] = fragmentsOf(7, message(3, 150)) as [Buffer, Buffer, Buffer, Buffer];
  assert.deepEqual(await send([a, d]), [status(7, 0b1001)]);
  const reply = await send([c, b]);
  assert.deepEqual(reply.map(indexOf), [0, 1, 2, 3, 4]);
  assert.deepEqual((await send([status(7, 0b10101)])).map(indexOf), [1, 3]);
  assert.deepEqual(await send([d]), reply);
  assert.equal(world.taken.length, 1);
});

test("where replies follow uplinks, each packet gets one fragment, in turn", async (t) => {
  const { send } = await start(t);
  const heard = await send(fragmentsOf(7, message(1, 10), 51, true));
  for (const held of [0, 1, 3, 3, 0b1011, 0b11011]) heard.push(...(await send([status(7, held)])));
  assert.deepEqual(heard.map(indexOf), [0, 1, 2, 3, 4, 2, 2]);
});

test("fragments of two messages with one id make no message", async (t) => {
  const { world, send } = await start(t);
  const [old, fresh] = [fragmentsOf(7, message(3, 60)), fragmentsOf(7, message(3, 60))];
  assert.deepEqual(await send([old[0]!, fresh[1]!]), [status(7, 0)]);
  assert.deepEqual(world.taken, []);
});

test("a device stops waiting for the reply of a relay that died", async (t) => {
  const { world, relays, send } = await start(t);
  const fragments = fragmentsOf(7, message(1, 10));
  world.dies = true;
  await assert.rejects(send(fragments), /killed/);
  assert.deepEqual(await send(fragments, "", relays[1]), []);
  world.now += 30_000;
  assert.equal(joinReply(await send(fragments, "", relays[1])).length, 0);
});

test("a late answer waits for the next reply, and what does not fit takes turns", async (t) => {
  const { device, world, relays, send } = await start(t);
  const ask = async (id: number) => joinReply(await send(fragmentsOf(id, message(1, 10))));
  const [policy, final, progress] = [message(POLICY, 700), message(FINAL, 450), world.says[0]!];
  world.says = [policy, final, progress];
  assert.deepEqual(await ask(2), Buffer.concat([policy, progress]));
  assert.deepEqual(await ask(3), Buffer.concat([final, progress]));

  const answer = message(ANSWER, 1010);
  for (const late of [progress, answer]) assert(relays[0]!.hold(device, late));
  world.says = [];
  assert.deepEqual(await ask(4), answer);
  await send([message(1, 10)]);
  assert(!relays[0]!.hold(device, progress), "it is on the broker again");
});

test("a carrier gets nothing past the relay that the device did not sign", async (t) => {
  const { session, world, send, open } = await start(t);
  await open();
  const poll = message(1, 60);
  const altered = session.wrap(poll);
  altered[20]! ^= 1;
  const forged = [altered, session.wrap(poll, randomBytes(32))];
  const replies = await send([poll, ...fragmentsOf(7, poll), ...forged], "phone");
  assert.deepEqual(world.taken, []);
  assert.match(decodeDownlink(replies[0]!).text, /needs signed messages/);
  assert.deepEqual(joinReply([replies[1]!]), replies[0]);
  assert.deepEqual(
    replies.slice(2).map((each) => [each[0], each.length]),
    [0, 1].map(() => [0x82, 17]),
  );

  const [reply] = await send([session.wrap(poll)], "phone");
  assert.deepEqual([world.taken, session.unwrap(reply!, key.address)], [[poll], world.says]);
});

test("no signed message is taken twice, or after a later one", async (t) => {
  const { session, world, relays, send, open } = await start(t);
  const polls = Array.from({ length: 6 }, () => message(1, 60));
  // Three boots get the same challenge, as the carrier holds back what the first two sign.
  const [second, third] = [new SignedSession(session.secret), new SignedSession(session.secret)];
  for (const boot of [session, second, third]) await open(boot);
  const withheld = [session.wrap(polls[0]!), second.wrap(polls[1]!), third.wrap(polls[2]!)];
  const taken = third.wrap(polls[3]!);
  await send([taken], "phone");
  await send([taken, ...withheld, ...fragmentsOf(9, taken)], "phone", relays[1]);

  withheld.push(third.wrap(polls[4]!));
  await open();
  await send([session.wrap(polls[5]!), taken, ...withheld], "phone");
  assert.deepEqual(world.taken, [polls[3], polls[5]]);
});

test("a carrier can neither spoil nor read an exchange on another route", async (t) => {
  const { store, world, send } = await start(t);
  const sent = message(3, 60);
  const [first, last] = fragmentsOf(7, sent);
  await send([first!]);
  const noise = [7, 8, 9, 10, 11].flatMap((id) => fragmentsOf(id, randomBytes(1500)).slice(0, -1));
  await send(noise, "phone");
  await send([last!]);
  assert.deepEqual(world.taken, [sent]);
  assert.deepEqual(await send([status(7, 0)], "phone"), []);
  assert((await column<string>(store, "select state from links"))[0]!.length < 8000);
});

test("nothing is kept for a device that the relay does not serve", async (t) => {
  const { store, device, world, send } = await start(t);
  await revoke(store, device);
  const [refusal, ...more] = await send(fragmentsOf(7, message(1, 60)));
  assert.deepEqual([decodeDownlink(refusal!).reason, more, world.taken], [2, [], []]);
  assert.deepEqual(await column(store, "select device from links"), []);
});
