// An address or a login may be a secret. The draft holds only a key for each, and the server holds the text,
// which it never gives back. So it outlives a reload, though it cannot be shown again.

import { store } from "./store.js";

const texts = {}; // by key: all that has been typed since the page was loaded

export function keyFor(text) {
  const key = crypto.getRandomValues(new Uint32Array(2)).join("-");
  texts[key] = text;
  return key;
}

export const textOf = (key) => texts[key];

// Those that the draft needs.
export function secrets() {
  const keys = store.draft.cameras.flatMap(({ held }) => Object.values(held));
  return Object.fromEntries(keys.filter((key) => key in texts).map((key) => [key, texts[key]]));
}
