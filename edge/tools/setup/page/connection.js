// A camera's address and login, from their typing until the server has made a link of them.

import { button, field, h, note, row, soft } from "./dom.js";
import { keyFor, textOf } from "./secrets.js";
import { camera, edit, status, store } from "./store.js";
import { post } from "./sync.js";

const IN_USE = /another (program|process)|nvargus/;
const connected = {}; // by link: what was typed for it, but the password, until a reload

const source = () => store.server.sources[camera().id] ?? { shown: "" };
const isUnshown = (name) => name in camera().held && textOf(camera().held[name]) === undefined;
const typed = (name) => (name in camera().held ? (textOf(camera().held[name]) ?? "") : (camera().typed[name] ?? connected[camera().link]?.[name]));
export const isPending = () => Object.keys(camera().held).length > 0 || Boolean(camera().typed.source?.trim());

// As much of an address as can hold no password, even half typed. Cameras take one in the path or the query too.
function safePart(address) {
  if (!/[:@]/.test(address)) return address;
  const [, scheme = "", host = ""] = /^(\s*\w+:\/\/)?([\w-]+(?:\.[\w-]+)+)?/.exec(address);
  return scheme && !address.includes("@") ? scheme + host : scheme;
}

const type = (name) => (text) => edit(() => {
  const safe = name === "source" ? safePart(text) : "";
  camera().typed[name] = safe;
  if (safe === text) delete camera().held[name];
  else camera().held[name] = keyFor(text);
}, `${camera().id} connection`);

export async function connect() {
  const { id, link, held, typed: plain } = structuredClone(camera());
  const shown = Object.fromEntries(["source", "username", "certificate_file"].filter((name) => !isUnshown(name)).map((name) => [name, typed(name)]));
  const answer = await post("connect", { ...shown, held, link });
  if (!answer) return false;
  store.alert = "";
  connected[answer.link] = Object.fromEntries(Object.entries(shown).filter(([, text]) => text));
  edit(({ cameras }) => {
    const own = cameras.find((each) => each.id === id);
    const typedOn = JSON.stringify([own?.held, own?.typed]) !== JSON.stringify([held, plain]);
    if (own) Object.assign(own, { link: answer.link }, !typedOn && { held: {}, typed: {} });
  }, `${id} connection`);
  return true;
}

function inUse() {
  return h("div.card.warn", {},
    h("p", {}, "Only one program can use this camera. If the Kerbwatch service has it, stop the service. The picture then comes by itself."),
    h("pre", {}, "sudo systemctl stop kerbwatch"),
    soft("While the service is stopped, its crossings read as called."));
}

function outcome() {
  const [{ shown, stand_in }, { problem, size }] = [source(), status()];
  if (Object.keys(camera().held).some(isUnshown)) return note("warn", "Not connected yet. What you typed is kept, but is not shown again, since it may hold a password.");
  return problem ? note("bad", problem) : size && !isPending() && note("good", `${stand_in || shown}: ${size.join(" × ")} pixels`);
}

export function connection() {
  const { shown, whole, has_login, has_certificate } = source();
  const address = isUnshown("source") ? `${camera().typed.source}…` : typed("source") || shown;
  const secret = (label, name, stored, more) => field(label, typed(name), type(name), { placeholder: isUnshown(name) ? "as typed" : stored ? "as stored" : "", ...more });
  return [
    field("Camera or recording", typed("source") ?? (whole ? shown : ""), type("source"), { list: "sources", inputMode: "url", placeholder: address || "picamera2, rtsp://…, clip.mp4" }),
    h("datalist", { id: "sources" }, ["picamera2", "jetson", "/dev/video0", "rtsp://"].map((value) => h("option", { value }))),
    h("div.row", { hidden: !/^\s*\w+:\/\//.test(address) },
      secret("User", "username", has_login),
      secret("Password", "password", has_login, { type: "password", autocomplete: "new-password" })),
    h("div", { hidden: !/^\s*(rtsps|https):/i.test(address) }, secret("Certificate file, if it is self-signed", "certificate_file", has_certificate)),
    h("div", {}, outcome()),
    h("div", {}, IN_USE.test(status().problem) && inUse()),
    row(button("Connect", connect, { disabled: !address })),
  ];
}
