// The one box in which charts and matrices show their values.
const { element } = globalThis.reportgen;

const GAP = 14;
const box = element("div", { class: "tip", role: "status" });
document.querySelector("main").append(box);
let onHide = null;
// A key can scroll the page away from under a resting mouse, which must not take the value with it.
let byKeyboard = false;

function hide() {
  box.replaceChildren();
  onHide?.();
  onHide = null;
}

/** Above the point (x, y) of the window, where a finger does not cover it. `hidden` is called when it goes. */
function show(lines, x, y, hidden = null) {
  hide();
  onHide = hidden;
  box.append(...lines.map((line) => element("div", {}, line)));
  const [width, height] = [box.offsetWidth, box.offsetHeight];
  const left = Math.max(4, Math.min(x - width / 2, document.documentElement.clientWidth - width - 4));
  const top = y - height - GAP < 50 ? y + GAP : y - height - GAP;
  box.style.transform = `translate(${left + scrollX}px, ${top + scrollY}px)`;
}

/** A finger leaves as soon as it has tapped, so its value stays until the next tap. */
function hideOnLeaving(target) {
  target.addEventListener("pointerleave", (event) => event.pointerType === "touch" || byKeyboard || hide());
  target.addEventListener("keydown", (event) => event.key === "Tab" && hide());
}

addEventListener("pointerdown", hide, true);
for (const name of ["keydown", "pointermove"]) {
  addEventListener(name, () => {
    byKeyboard = name === "keydown";
  });
}
addEventListener("resize", hide);
addEventListener("keydown", (event) => event.key === "Escape" && hide());
globalThis.reportgen.tips = { show, hideOnLeaving };
