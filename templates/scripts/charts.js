// Values on every chart, from its description (plots/readout.py). The words are those of its caption and keys.
const { given, element, wordsOf, digits, tips } = globalThis.reportgen;

const SVG = "http://www.w3.org/2000/svg";
const ORDINAL_OF_1970 = 719_163;
const MOST_TOGETHER = 6;

function written(value, format) {
  if (value === null) return "undefined";
  if (format === "date") return new Date((value - ORDINAL_OF_1970) * 86_400_000).toISOString().slice(0, 10);
  return format === "percent" ? `${digits(100 * value, 0, 10)}%` : digits(value, 0, 12);
}

/** Where a value lies in the chart's frame, from 0 to 1 across and down. */
function placing(chart) {
  const odds = (share) => Math.log(Math.max(share, 1e-12) / Math.max(1 - share, 1e-12));
  const along = chart.logOdds ? odds : Number;
  const [[left, right], [bottom, top]] = [chart.x.map(along), chart.y];
  return (x, y) => [(along(x) - left) / (right - left), (top - y) / (top - bottom)];
}

const isInside = (place) => place.every((share) => share > -0.002 && share < 1.002);

/** A key may be under the chart, or shared with its neighbours. */
function keyOf(figure, style) {
  for (let around = figure; !around.matches("main"); around = around.parentElement) {
    const key = around.querySelector(`.key.${style}`);
    if (key && (key.closest("figure") ?? figure) === figure) return wordsOf(key);
    if (around.matches(".together, section")) break;
  }
  return "";
}

function pointsOf(series, chart) {
  const [place, format] = [placing(chart), chart.formats[0]];
  const binned = series.x.length > series.y.length;
  const points = series.y.map((y, at) => {
    const [x, next] = [series.x[at], series.x[at + 1]];
    if (x === null || y === null) return null;
    const point = { series, at, y, place: place(x, y), across: written(x, format) };
    if (binned) {
      const [from, to] = [point.across, written(next, format)];
      const open = { 0: `under ${to}`, [series.y.length - 1]: `${from} or more` }[at];
      point.across = (chart.openEnds && open) || `${from} to ${to}`;
      point.place[0] = (point.place[0] + place(next, y)[0]) / 2;
    }
    return point;
  });
  return points.filter((point) => point && isInside(point.place)).sort((a, b) => a.place[0] - b.place[0]);
}

function linesOf(point, everyone, chart, figure) {
  const [across, up] = [".across", "figcaption span"].map((part) => wordsOf(figure.querySelector(part)));
  const title = wordsOf(figure.querySelector("figcaption")).replace(new RegExp(`.{${up.length}}$`), "");
  const nameOf = (series) => series.name || (everyone.length > 1 && keyOf(figure, series.style));
  const value = ({ series, at, y }) => {
    const ends = series.low && series.low[at] !== null ? [series.low[at], series.high[at]] : [];
    const [text, ...interval] = [y, ...ends].map((one) => written(one, chart.formats[1]));
    return ends.length ? `${text} (${interval.join(" to ")})` : text;
  };
  const where = across ? `${across}: ${point.across}` : point.across;
  // Lines over the same values of x are read together.
  const shared = everyone.filter(([other]) => String(other.series.x) === String(point.series.x));
  const together = shared.flatMap((points) => points.filter((other) => other.at === point.at));
  if (together.length > 1 && together.length <= MOST_TOGETHER && together.every((one) => nameOf(one.series))) {
    return [where, ...together.map((one) => `${nameOf(one.series)}: ${value(one)}`)];
  }
  const threshold = point.series.thresholds?.[point.at] ?? null;
  return [
    across && nameOf(point.series),
    where,
    `${(across && up) || title.trim()}: ${value(point)}`,
    threshold !== null && `Threshold: about ${written(threshold)}`,
  ].filter(Boolean);
}

function addValues(picture, frame, chart) {
  const everyone = chart.series.map((series) => pointsOf(series, chart)).filter((points) => points.length);
  if (!everyone.length) return;
  const ring = element("i", { class: "ring", hidden: "" });
  frame.append(ring);
  let current = everyone[0][0];

  function choose(point) {
    current = point;
    const [box, [x, y]] = [frame.getBoundingClientRect(), point.place];
    const lines = linesOf(point, everyone, chart, picture.closest("figure"));
    tips.show(lines, box.left + x * box.width, box.top + y * box.height, () => ring.toggleAttribute("hidden", true));
    Object.assign(ring.style, { left: `${100 * x}%`, top: `${100 * y}%` });
    ring.hidden = false;
  }

  function nearest(points, [x, y]) {
    const box = frame.getBoundingClientRect();
    // Over bars and dates, only the way across counts for much. A dot wins over the line that it lies on.
    const distance = ({ place, series }) => {
      const down = series.kind === "bars" || chart.formats[0] === "date" ? 0.01 : 1;
      return Math.hypot((place[0] - x) * box.width, (place[1] - y) * box.height * down) - 3 * (series.kind === "dots");
    };
    return points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
  }

  for (const name of ["pointermove", "pointerdown"]) {
    picture.addEventListener(name, (event) => {
      const box = frame.getBoundingClientRect();
      choose(
        nearest(everyone.flat(), [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height]),
      );
    });
  }
  picture.addEventListener("focus", () => picture.matches(":focus-visible") && choose(current));
  picture.addEventListener("keydown", (event) => {
    const row = everyone.findIndex((points) => points.includes(current));
    const [points, at] = [everyone[row], everyone[row].indexOf(current)];
    const beside = (step) => nearest(everyone.at((row + step) % everyone.length), current.place);
    const along = { ArrowLeft: Math.max(at - 1, 0), ArrowRight: Math.min(at + 1, points.length - 1), Home: 0, End: -1 };
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step && !(event.key in along)) return;
    event.preventDefault();
    choose(step ? beside(step) : points.at(along[event.key]));
  });
  tips.hideOnLeaving(picture);
  picture.tabIndex = 0;
  picture.setAttribute("role", "group");
  picture.setAttribute("aria-label", `${picture.querySelector("img").alt}. The arrow keys read its values.`);
}

/** Marks the explorer's figures. `curve` has them at every threshold, and `changed` names those that it has moved. */
function addFollowing(picture, frame, chart) {
  const [[across, up], place] = [chart.follows, placing(chart)];
  const mark = element("i", { class: up ? "explored dot" : "explored rule", hidden: "" });
  const key = element("p", { class: "keys explored-key", hidden: "" });
  const [drawing, line] = ["svg", "polyline"].map((tag) => document.createElementNS(SVG, tag));
  const attributes = { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" };
  for (const [name, value] of Object.entries(attributes)) drawing.setAttribute(name, value);
  drawing.append(line);
  frame.prepend(drawing, mark);
  picture.append(key);
  document.addEventListener("explored", ({ detail }) => {
    const at = (figures) => place(figures[across], up ? figures[up] : chart.y[1]);
    const here = detail ? at(detail.here) : [Number.NaN];
    const redrawn = Boolean(detail) && chart.follows.some((name) => detail.changed.includes(name));
    const points = redrawn ? detail.curve.map(at).filter((point) => point.every(Number.isFinite)) : [];
    line.setAttribute("points", points.join(" "));
    mark.hidden = !isInside(here);
    Object.assign(mark.style, { left: `${100 * here[0]}%`, top: `${100 * here[1]}%` });
    key.hidden = !here.every(Number.isFinite);
    key.textContent = `explorer${redrawn ? ", as typed there" : ""}${mark.hidden ? ": off this chart" : ""}`;
  });
}

for (const picture of document.querySelectorAll(".picture[data-chart]")) {
  const [chart, image] = [given.charts[picture.dataset.chart], picture.querySelector("img")];
  const frame = element("div", { class: "frame" });
  picture.append(frame);
  // Each image says where its frame is, and a phone has images of its own.
  const fit = () => {
    const shares = decodeURIComponent(image.currentSrc || image.src).match(/data-frame='([^']*)/)[1];
    const [left, top, width, height] = shares.split(",").map((share) => `${share}%`);
    Object.assign(frame.style, { left, top, width, height });
  };
  image.addEventListener("load", fit);
  fit();
  addValues(picture, frame, chart);
  if (chart.follows.length) addFollowing(picture, frame, chart);
}
