import { button, field, h, note, primary, row, soft } from "./dom.js";
import { findings } from "./findings.js";
import { edit, store } from "./store.js";
import { catchUp, inStep, postFile } from "./sync.js";

const quoted = (path) => (/^[\w@%+=:,./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);

function handOver({ file, service_file, sources }) {
  const install = `sudo install -b -m 640 -g kerbwatch \\\n  ${quoted(file)} \\\n  ${service_file}\n`;
  return [
    h("h3", {}, "Hand over to the service"),
    Object.values(sources).some(({ shown }) => !shown) && note("warn", "A camera has no source, and the service needs one."),
    h("p", {}, "Stop this page with Ctrl-C in its terminal, which frees the camera. Then:"),
    h("pre", {}, `${file === service_file ? "" : install}sudo systemctl restart kerbwatch`),
    soft("If the service kept running, as it can with a network camera, “reload” in place of “restart” takes the file with no break."),
    file !== service_file && soft("A relative path in the file starts at the file's folder, so copy what it names too."),
    h("p", {}, "Or, with no service:"),
    h("pre", {}, `kerbwatch run ${quoted(file)}`),
  ];
}

function changedByHand() {
  return h("div.card.warn", {},
    h("p", {}, "Someone has changed the file since this page read it. Saving keeps both sets of changes, unless they touch the same lines."),
    row(button("Keep only theirs", () => postFile("reopen")), button("Keep only mine", () => postFile("save", { overwrite: true }))));
}

export const saveStep = {
  name: "Save",
  blindSpots: true,
  enter: () => catchUp(), // the file may have been changed by hand

  panel() {
    const { draft, server } = store;
    const done = inStep() && !server.unsaved && !server.changed_on_disk && server.review.valid;
    const set = (key) => (value) => edit(() => (draft[key] = value), key);
    return [
      h("h2", {}, "Save"),
      findings(),
      field("Site name", draft.site, set("site")),
      soft(`Topics start with kerbwatch/${draft.site.trim()}/`),
      row(field("MQTT broker", draft.host, set("host"), { placeholder: "localhost", inputMode: "url" }), field("Port", draft.port, set("port"), { placeholder: "standard", inputMode: "numeric" })),
      h("div", {}, server.changed_on_disk && changedByHand()),
      primary("Save the site file", () => postFile("save"), done || (inStep() && !server.review.valid)),
      done ? note("good", `Saved in ${server.file}.`, server.previous && `\nThe previous file is kept as ${server.previous}.`) : soft(`Not saved yet in ${server.file}`),
      done && handOver(server),
    ];
  },
};
