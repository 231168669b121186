// Elements are built from text nodes and properties, never from markup, so a name is always text.

const HANDLERS = ["onclick", "onchange", "oninput"];

export function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length) element.className = classes.join(" ");
  element.append(...shown(children));
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (key === "colour") element.style.backgroundColor = value;
    else if (key.includes("-") || key === "list") element.setAttribute(key, value);
    else element[key] = value;
  }
  return element;
}

// Changes what is there rather than replacing it, which would take the focus from someone who is typing.
export function patch(parent, ...children) {
  const wanted = shown(children).map((child) => (child instanceof Node ? child : document.createTextNode(child)));
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  wanted.forEach((next, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(next);
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (old.nodeType === Node.TEXT_NODE) old.data = next.data;
    else update(old, next);
  });
}

function update(old, next) {
  const { value, checked } = next;
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    if (name === "style") old.style.cssText = next.style.cssText;
    else if (name === "open") continue;
    else if (!next.hasAttribute(name)) old.removeAttribute(name);
    else if (old.getAttribute(name) !== next.getAttribute(name)) old.setAttribute(name, next.getAttribute(name));
  }
  for (const handler of HANDLERS) old[handler] = next[handler];
  patch(old, ...next.childNodes);
  if (old.matches("input")) old.checked = checked;
  if (old.matches("input, select") && old.value !== value) old.value = value;
}

const shown = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const button = (text, onclick, properties = {}) => h("button", { type: "button", onclick, ...properties }, text);
export const primary = (text, onclick, disabled = false) => button(text, onclick, { className: "primary", disabled });
export const note = (kind, ...text) => h(`p.note.${kind}`, {}, ...text);
export const soft = (...text) => h("p.soft", {}, ...text);
export const row = (...children) => h("div.row", {}, ...children);
export const swatch = (colour) => h("span.swatch", { colour });

export function input(label, value, set, properties = {}) {
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: false };
  return h("input", { "aria-label": label, ...plain, value: value ?? "", oninput: (event) => set(event.target.value), ...properties });
}

export const field = (label, ...rest) => h("label", {}, label, input(label, ...rest));

export function choice(label, value, options, set) {
  const items = Object.entries(options).map(([key, text]) => h("option", { value: key }, text));
  return h("label", {}, label, h("select", { "aria-label": label, value, onchange: (event) => set(event.target.value) }, items));
}

export function checkbox(label, checked, set) {
  return h("label.check", {}, h("input", { type: "checkbox", checked, onchange: (event) => set(event.target.checked) }), label);
}
