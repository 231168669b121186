import { field, h, note, numberField, primary, row, soft } from "./dom.js";
import { findings } from "./findings.js";
import { edit, post, send, store } from "./store.js";

let saved = null;

const quoted = (path) => (/^[\w@%+=:,./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);

async function save() {
  saved = (await send()) && (await post("save"));
  store.render();
}

function handOver({ file, service_file, camera }) {
  const install = `sudo install -b -m 640 -g kerbwatch \\\n  ${quoted(file)} \\\n  ${service_file}\n`;
  return [
    h("h3", {}, "Hand over to the service"),
    !camera.shown && note("warn", "The file names no camera, and the service needs one."),
    h("p", {}, "Stop this page with Ctrl-C in its terminal, which frees the camera. Then:"),
    h("pre", {}, `${file === service_file ? "" : install}sudo systemctl restart kerbwatch`),
    soft("If the service kept running, as it can with a network camera, “reload” in place of “restart” takes the file with no break."),
    file !== service_file && soft("A relative path in the file starts at the file's folder, so copy what it names too."),
    h("p", {}, "Or, with no service:"),
    h("pre", {}, `kerbwatch run ${quoted(file)}`),
  ];
}

export const saveStep = {
  name: "Save",
  panel() {
    const { draft, server } = store;
    const done = !server.unsaved && !store.pending;
    const broker = (key) => (value) => edit(() => (draft.mqtt[key] = value || undefined), key);
    return [
      h("h2", {}, "Save"),
      field("Site name", draft.site, (value) => edit(() => (draft.site = value), "site")),
      soft(`Topics start with kerbwatch/${draft.site ?? ""}/`),
      row(field("MQTT broker", draft.mqtt.host, broker("host"), { placeholder: "localhost" }), numberField("Port", draft.mqtt.port, broker("port"), { placeholder: "standard" })),
      findings(),
      primary("Save the site file", save, done || server.review.errors.length > 0),
      done ? note("good", `Saved in ${server.file}.`, saved?.previous && `\nThe previous file is kept as ${saved.previous}.`) : soft(server.file),
      done && handOver(server),
    ];
  },
};
