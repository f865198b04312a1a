// The threshold explorer. It does arithmetic on exact counts (render/explorer.py), and changes nothing in the report.
const { given, rounded, percent, amount, digits } = globalThis.reportgen;

const RATES = ["recall", "precision", "f1", "fpr", "accuracy"];
const plain = (value) => String(Number(value.toPrecision(12)));
const announce = (detail) => document.dispatchEvent(new CustomEvent("explored", { detail }));

/** What negatives and positives weigh at another prevalence. As in a build, rows with no answer are part of the mix. */
function weightsFor(prevalence, [tn, fp, fn, tp], unanswered) {
  if (prevalence === null) return [1, 1];
  const [negatives, positives] = [tn + fp + unanswered[0], fn + tp + unanswered[1]];
  const total = negatives + positives;
  return [((1 - prevalence) * total) / negatives, (prevalence * total) / positives];
}

/** `lost` is the cost of all false alarms and of all misses, before the weights. */
function figuresAt(threshold, counts, lost, weights) {
  const [tn, fp, fn, tp] = counts.map((count, cell) => count * weights[cell >> 1]);
  const total = tn + fp + fn + tp;
  return {
    threshold,
    tn,
    fp,
    fn,
    tp,
    recall: tp / (tp + fn),
    precision: tp / (tp + fp),
    f1: (2 * tp) / (2 * tp + fp + fn),
    fpr: fp / (fp + tn),
    accuracy: (tp + tn) / total,
    flagged: (tp + fp) / total,
    cost: lost ? (lost[0] * weights[0] + lost[1] * weights[1]) / total : Number.NaN,
  };
}

function start(form, { thresholds, counts, now, recommended, costs, stakes, unanswered, scoreKind }) {
  const fields = form.elements;
  const shown = (name) => form.querySelector(`[data-shows="${name}"]`);
  const typed = (field) => (field.value === "" ? null : field.valueAsNumber);
  // Scores on a fine grid have exact counts only at its edges, and the next edge up gives the same.
  const from = (threshold) => thresholds.filter((one) => one < threshold).length;
  const first = Math.min(from(now ?? recommended ?? thresholds[thresholds.length >> 1]), thresholds.length - 1);
  let curve = [];

  function problem() {
    const bad = (field, top) =>
      field.validity.badInput || (typed(field) !== null && !(typed(field) > 0 && typed(field) < top));
    if (bad(fields.fp, Infinity) || bad(fields.fn, Infinity)) return "A cost must be a number above 0.";
    return bad(fields.prevalence, 100) ? "The share of positives must lie between 0 and 100%." : "";
  }

  function update(marking = true) {
    shown("problem").textContent = problem();
    shown("results").hidden = Boolean(problem());
    const priced = typed(fields.fp) !== null || typed(fields.fn) !== null;
    fields.cheapest.disabled = !(priced || stakes) || Boolean(problem());
    if (problem()) return announce(null);
    const prices = priced ? [typed(fields.fp) ?? 1, typed(fields.fn) ?? 1] : null;
    const prevalence = typed(fields.prevalence) === null ? null : typed(fields.prevalence) / 100;
    const weights = weightsFor(prevalence, counts[0], unanswered);
    const lost = (at) => (prices ? [prices[0] * counts[at][1], prices[1] * counts[at][2]] : stakes?.[at]);
    curve = thresholds.map((threshold, at) => figuresAt(threshold, counts[at], lost(at), weights));
    const here = curve[fields.stop.valueAsNumber];
    fields.stop.setAttribute("aria-valuetext", here.threshold);
    fields.threshold.value = here.threshold;

    for (const cell of ["tn", "fp", "fn", "tp"]) {
      shown(cell).textContent = amount(here[cell]);
      shown(cell).parentElement.dataset.value = here[cell];
    }
    for (const rate of RATES) shown(rate).textContent = rounded(here[rate], 3);
    shown("flagged").textContent = percent(here.flagged);
    const places = Math.min(Math.max(2 - Math.floor(Math.log10(here.cost || 1)), 0), 12);
    shown("cost").textContent = lost(0) ? digits(here.cost, places) : "type costs";
    shown("reweighted").hidden = prevalence === null;
    const repriced = priced && String(prices) !== String(costs);
    shown("options").textContent = [
      `--threshold ${here.threshold}`,
      scoreKind && `--score-kind ${scoreKind}`,
      repriced && `--cost-fp ${prices[0]} --cost-fn ${prices[1]}`,
      prevalence !== null && `--prevalence ${plain(prevalence)}`,
    ]
      .filter(Boolean)
      .join(" ");

    const changed = prevalence !== null ? ["precision", "flagged", "cost"] : repriced ? ["cost"] : [];
    announce(marking ? { here, curve, changed } : null);
  }

  /** Of equally good thresholds, the highest. */
  function moveToLeast(measure) {
    fields.stop.value = curve.reduce((best, one, at) => (measure(one) <= measure(curve[best]) ? at : best), 0);
    update();
  }

  function restart() {
    fields.stop.value = first;
    [fields.fp.value, fields.fn.value, fields.prevalence.value] = [...(costs ?? ["", ""]), ""];
    update(false);
  }

  fields.stop.max = thresholds.length - 1;
  form.addEventListener("input", (event) => event.target === fields.threshold || update());
  fields.threshold.addEventListener("change", () => {
    const wanted = Number.parseFloat(fields.threshold.value.replace("−", "-").replace(",", "."));
    if (Number.isFinite(wanted)) moveToLeast((one) => Math.abs(one.threshold - wanted));
    else update();
  });
  fields.cheapest.addEventListener("click", () => moveToLeast((one) => one.cost));
  fields.restart.addEventListener("click", restart);
  restart();
  form.hidden = false;
}

const form = document.querySelector(".explorer");
if (form) start(form, given.explorer);
