// The pictures and status. A frame is asked for only after the last is shown, so a slow link gets fewer and never old ones.

import { camera, store } from "./store.js";
import { catchUp, sleep } from "./sync.js";
import { followTrails } from "./top.js";

const PATIENCE_MS = 8000;
const decode = (base64) => createImageBitmap(new Blob([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))]));
let bitmaps = [];

async function show(live) {
  const layers = live.watch?.layers ?? [];
  const images = await Promise.all([live.picture && decode(live.picture), ...layers.map((layer) => decode(layer.png))]);
  layers.forEach((layer, index) => (layer.image = images[index + 1]));
  for (const bitmap of bitmaps) bitmap?.close();
  [store.still, store.picture, bitmaps] = [live, images[0], images];
  followTrails(live.watch);
}

export async function follow() {
  for (let serial = -1, asked = null; ; ) {
    const wanted = store.paused ? "" : camera().id;
    let failed = false;
    try {
      const query = `after=${wanted === asked ? serial : -1}&camera=${wanted}`;
      const response = await fetch(`api/live?${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
      if (!response.ok) store.alert = await response.text();
      const live = response.ok && (await response.json());
      [failed, store.offline] = [!response.ok, false];
      if (live) {
        [serial, asked, store.live] = [live.serial, wanted, live];
        if (live.revision > store.server.revision) catchUp(live.revision);
        if (!store.paused && wanted === camera().id) await show(live);
      }
    } catch {
      [failed, store.offline, asked] = [true, true, null];
    }
    if (failed) store.live = {}; // an old "no call" must not pass for the present
    store.render();
    await (failed ? sleep() : new Promise(requestAnimationFrame));
  }
}
