// The talk with the server. An edit is sent again until it arrives, and nothing counts as so until the server says it.

import { Camera } from "./camera.js";
import { secrets } from "./secrets.js";
import { adopt, recall, remember, store } from "./store.js";

const TYPING_MS = 250;
const RETRY_MS = 1000;
const PATIENCE_MS = 60_000; // the first review on a new unit compiles kernels
const author = String(Math.random());

let queue = Promise.resolve();
let timer = null;
let [edits, sentEdits, refused] = [0, 0, false];

export const sleep = (ms = RETRY_MS) => new Promise((resolve) => setTimeout(resolve, ms));
export const inStep = () => edits === sentEdits && !refused;

// The answer, or null for a refusal. Waits for as long as the server cannot be reached.
async function ask(action, body) {
  for (;;) {
    try {
      const response = await fetch(`api/${action}`, { method: "POST", body: JSON.stringify(body()), signal: AbortSignal.timeout(PATIENCE_MS) });
      const answer = await (response.ok ? response.json() : response.text());
      store.offline = false;
      if (response.ok) return answer;
      store.alert = answer;
      return null;
    } catch {
      store.offline = true;
      store.render();
      await sleep();
    }
  }
}

function inTurn(task) {
  const turn = queue.then(task).finally(() => store.render());
  queue = turn.catch(() => {});
  return turn;
}

function hear(answer) {
  store.server = answer;
  const fitted = Object.entries(answer.review.cameras).filter(([, { view }]) => view);
  store.fits = Object.fromEntries(fitted.map(([id, { view }]) => [id, new Camera(view)]));
}

// Someone else's draft has taken the place of this page's.
function giveWay(answer, opening, unsent) {
  const undoable = answer.opening === opening;
  adopt(answer.draft, undoable);
  [sentEdits, refused] = [edits, false];
  const mine = unsent ? ` Your last changes were not taken${undoable ? ": Undo brings them back" : ""}.` : "";
  store.alert = `The site has been changed on another page, and this one now shows that.${mine}`;
}

const stamp = () => ({ author, revision: store.server.revision });

async function sendDraft() {
  if (edits === sentEdits) return;
  let sending;
  const { opening } = store.server;
  const answer = await ask("draft", () => ((sending = edits), { ...stamp(), draft: store.draft, secrets: secrets() }));
  [sentEdits, refused] = [sending, !answer];
  if (answer) hear(answer);
  if (answer?.stale) giveWay(answer, opening, true);
}

store.onEdit = (more) => {
  edits += 1;
  store.alert = "";
  clearTimeout(timer);
  timer = setTimeout(() => inTurn(sendDraft), more ? TYPING_MS : 0);
  store.render();
};

// Any other request, made after every edit so far.
export const post = (action, body = {}) => inTurn(async () => {
  await sendDraft();
  return ask(action, () => body);
});

// A request that writes or reads the file.
export const postFile = (action, body = {}) => inTurn(async () => {
  store.alert = "";
  await sendDraft();
  if (store.alert || (refused && action === "save")) return;
  const { opening } = store.server;
  const answer = await ask(action, () => ({ ...stamp(), ...body }));
  if (!answer) return refresh();
  hear(answer);
  if (answer.opening !== opening) {
    adopt(answer.draft, false);
    [sentEdits, refused] = [edits, false];
  }
});

async function refresh() {
  const { revision, opening } = store.server;
  const answer = await ask("state", () => ({}));
  if (!answer) return;
  hear(answer);
  if (answer.revision !== revision && answer.author !== author) giveWay(answer, opening, !inStep());
}

export const catchUp = (revision = Infinity) => inTurn(() => revision > store.server.revision && refresh());

export async function start() {
  let answer;
  while (!(answer = await ask("state", () => ({})))) {
    store.render();
    await sleep();
  }
  const before = recall();
  hear(answer);
  if (!before) adopt(answer.draft, false);
  else if (before.revision !== answer.revision && before.author !== answer.author) giveWay(answer, before.opening, before.unsent);
  else if (before.unsent) store.onEdit(false);
  const keep = () => {
    remember({ ...stamp(), opening: store.server.opening, unsent: !inStep() });
    if (!inStep()) navigator.sendBeacon("api/hold", JSON.stringify({ secrets: secrets() }));
  };
  addEventListener("pagehide", keep);
  document.addEventListener("visibilitychange", keep); // a phone may drop a hidden tab with no other word
}
