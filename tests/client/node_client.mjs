// Run by test_javascript.py, with the service's address and a folder of pictures.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";

import { Client } from "risorius";

const { SERVICE, PICTURES } = process.env;
const [pair, swapped, alone, other, wink, far] = "pair swapped alone other wink far"
  .split(" ")
  .map((name) => readFileSync(`${PICTURES}/${name}.jpg`));
const sockets = [];
class Noted extends WebSocket {
  constructor(...values) {
    super(...values);
    sockets.push(this);
  }
}
const client = new Client(SERVICE, { WebSocket: Noted });

function open(t, options, own = client) {
  const stream = own.stream(options);
  t.after(() => stream.close());
  return stream;
}

const fromLeft = ({ faces }) => faces.toSorted((a, b) => a.box[0] - b.box[0]).map((f) => [f.id, f.calibrated]);

test("a picture and a stream give the same values", async (t) => {
  const options = { outputs: ["blendshapes", "transform"] };
  const { faces } = await client.analyze(wink, options);
  assert.ok(faces[0].blendshapes.eyeBlinkLeft >= 0.95);
  assert.deepEqual((await open(t, options).send(wink, 0)).faces, faces);
  const baseline = await client.baseline(pair, { face: "left" });
  assert.equal((await client.analyze(alone, { baseline })).faces[0].calibrated, true);
});

test("frames that come too fast are dropped, and the newest never is", async (t) => {
  const stream = open(t);
  await stream.send(alone);
  const replies = await Promise.all(Array.from({ length: 20 }, () => stream.send(alone)));
  assert.deepEqual(replies.map(({ frame }) => frame), Array.from({ length: 20 }, (_, i) => i + 1));
  assert.deepEqual(replies.slice(2).map(({ type }) => type), [...Array(17).fill("dropped"), "result"]);
});

test("people keep their ids and baselines over a lost connection and new options", async (t) => {
  const stream = open(t, { max_faces: 2, outputs: ["events"] });
  await stream.send(alone, 0);
  const calibration = stream.calibrate({ duration_s: 0, face_id: 0 });
  assert.deepEqual(fromLeft(await stream.send(pair, 3)), [[0, true], [1, false]]);
  assert.deepEqual([...(await calibration).baselines.keys()], [0]);

  const unanswered = stream.send(pair, 3.1);
  sockets.at(-1).close();
  assert.deepEqual(fromLeft(await unanswered), [[0, true], [1, false]]);
  assert.deepEqual(fromLeft(await stream.send(other, 4)), [[1, false]]);
  stream.configure({ smoothing: false });
  assert.deepEqual(fromLeft(await stream.send(other, 5)), [[1, false]]);
  const back = await stream.send(swapped, 9);
  assert.deepEqual(fromLeft(back), [[1, false], [0, true]]);
  assert.ok(back.events.some(({ type, face_id }) => type === "face_arrived" && face_id === 0));
  assert.equal(stream.ready.options.smoothing, false);

  stream.clearBaselines();
  assert.deepEqual(fromLeft(await stream.send(swapped, 9.1)), [[1, false], [0, false]]);
});

test("the one face that is followed stays so, though a larger one has come", async (t) => {
  const stream = open(t);
  await stream.send(alone, 0);
  await stream.send(pair, 0.1);
  stream.configure();
  const { faces } = await stream.send(pair, 0.2);
  assert.deepEqual([faces[0].id, faces[0].box[0] < 160], [0, true]);
});

test("a face that takes several frames to find keeps its id too", async (t) => {
  const stream = open(t);
  const idWithin = async (frames) => {
    for (let frame = 0; frame < frames; frame++) {
      const [face] = (await stream.send(far, 0)).faces;
      if (face) return [face.id, frame];
    }
  };
  const [id, late] = await idWithin(10);
  assert.ok(late > 0);
  stream.configure();
  assert.deepEqual(await idWithin(1), [id, 0]);
});

test("a calibration is refused with its reason, or aborted without a trace", async (t) => {
  const stream = open(t);
  const refusal = stream.calibrate({ duration_s: 0 });
  await stream.send(wink, 0);
  assert.match((await refusal).refused.get(0), /shut eyes/);

  const controller = new AbortController();
  const aborted = stream.calibrate({ duration_s: 1, signal: controller.signal });
  await stream.send(alone, 5);
  controller.abort();
  await assert.rejects(aborted, { name: "AbortError" });
  assert.equal((await stream.send(alone, 7)).faces[0].calibrated, false);
});

test("bad input is refused, and the stream goes on", async (t) => {
  const stream = open(t, { outputs: ["colour"] });
  await assert.rejects(stream.send(alone, 1), { code: "bad_option" });
  assert.equal(stream.status.state, "refused");
  stream.configure({ outputs: [] });
  assert.equal((await stream.send(new Blob(["junk"]), 1)).code, "bad_picture");
  await assert.rejects(stream.send(alone, 0), { code: "bad_timestamp" });
  await assert.rejects(stream.send("face.jpg"), { code: "bad_picture" });
  await assert.rejects(stream.setBaseline({}), { code: "bad_baseline" });
  await assert.rejects(stream.baseline(7), { code: "bad_baseline" });
  assert.equal((await stream.send(alone, 1)).faces.length, 1);
  stream.close();
  await assert.rejects(stream.send(alone, 2), { code: "closed" });
});

test("a request that meets the closing of its connection is repeated", async (t) => {
  let nRequests = 0;
  const service = createServer((request, response) => (nRequests++ === 1 ? request.socket.destroy() : response.end("{}")));
  t.after(() => service.close().closeAllConnections());
  await once(service.listen(0, "127.0.0.1"), "listening");
  const own = new Client(`http://127.0.0.1:${service.address().port}`);
  assert.deepEqual([await own.analyze(alone), await own.analyze(alone), nRequests], [{}, {}, 3]);
});

test("a wrong address is given up on, with the reason", async (t) => {
  const stream = open(t, {}, new Client(`${SERVICE}/elsewhere`, { retryS: 0.1 }));
  await assert.rejects(stream.send(alone), { code: "not_found" });
  assert.equal(stream.status.state, "down");
});
