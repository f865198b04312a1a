// What the other scripts share. Each runs as a module of its own, in the order of render/web_page.py.

/** Text always goes in as text, so that a label can never become markup. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function button(text, action, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, text);
  made.addEventListener("click", action);
  return made;
}

/** With names in full where the page shortens them. */
function textOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.matches("bdi[title], th[title]")) return node.title;
  return node.matches("br") ? " " : [...node.childNodes].map(textOf).join("");
}

const wordsOf = (node) => (node ? textOf(node).replace(/\s+/g, " ").trim() : "");

function download(name, type, text) {
  const url = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

function digits(value, least, most = least) {
  const options = { minimumFractionDigits: least, maximumFractionDigits: most };
  return value.toLocaleString("en-US", options).replace("-", "−");
}

/** Never rounded onto 0 or onto the whole, which would claim perfection. */
function rounded(value, places, whole = 1) {
  if (!Number.isFinite(value)) return "undefined";
  const distance = Math.min(Math.abs(value), Math.abs(whole - value));
  const hidden = distance > 1e-12 * whole && distance < 0.5 * 10 ** -places;
  return digits(value, hidden ? Math.ceil(-Math.log10(distance)) : places);
}

const percent = (share) => (Number.isFinite(share) ? `${rounded(100 * share, 1, 100)}%` : "undefined");
const amount = (size) => digits(size, 0, size >= 100 ? 0 : size >= 1 ? 2 : 6);

globalThis.reportgen = {
  given: JSON.parse(document.getElementById("reportgen-page").textContent),
  element,
  button,
  wordsOf,
  download,
  digits,
  rounded,
  percent,
  amount,
};
