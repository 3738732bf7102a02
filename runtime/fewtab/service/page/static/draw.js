// Elements and charts. Whatever comes from a machine goes in as text, never as markup.

const BAND = 3; // spreads to each side of the expected value
const UNIX = 1e9;
const SHAPES = ["svg", "path", "rect"];

export function element(tag, attributes = {}, ...children) {
  const node = SHAPES.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

export function number(value) {
  if (typeof value !== "number") return value ?? "no value";
  return String(Math.abs(value) >= 1e4 && Math.abs(value) < 1e15 ? Math.round(value) : Number(value.toPrecision(4)));
}

// Times are shown as the events have them. A number is a row, or a time that is no date.
export function moment(time) {
  return typeof time === "string" ? time.slice(0, 19).replace("T", " ") : number(time);
}

function picture(name, ...shapes) {
  return element("svg", { class: name, viewBox: "0 -4 100 108", preserveAspectRatio: "none", "aria-hidden": true }, ...shapes);
}

// Runs of [x, ...values] without a gap.
function runs(xs, ...series) {
  const found = [[]];
  xs.forEach((x, at) => {
    const values = series.map((each) => each[at]);
    if (values.includes(null)) found.push([]);
    else found.at(-1).push([x, ...values]);
  });
  return found.filter((run) => run.length);
}

function line(points) {
  return `M${points.map(([x, y]) => `${x.toFixed(2)},${y.toFixed(2)}`).join("L")}h0`;
}

export function course(values) {
  const top = Math.max(2 * BAND, ...values);
  const points = values.map((value, at) => [(100 * at) / Math.max(values.length - 1, 1), 100 - (100 * value) / top]);
  return picture("course", values.length > 0 && element("path", { d: line(points) }));
}

export function chart({ name, series: [observed, expected, spread] }, machine) {
  const { rows, times, events } = machine;
  const edge = (side) => expected.map((value, at) => (value === null || spread[at] === null ? null : value + side * BAND * spread[at]));
  const [lows, highs] = [edge(-1), edge(1)];
  const known = [...observed, ...lows, ...highs].filter((value) => value !== null);
  const [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [null, null];
  const x = (row) => Math.min(Math.max((100 * (row - rows[0])) / (rows.at(-1) - rows[0] || 1), 0), 100);
  const y = (value) => 100 - (100 * (value - low)) / (high - low || 1);
  const xs = rows.map(x);
  const band = runs(xs, lows, highs).map((run) =>
    line([...run.map(([at, value]) => [at, y(value)]), ...run.reverse().map(([at, , value]) => [at, y(value)])]),
  );
  const path = runs(xs, observed).map((run) => line(run.map(([at, value]) => [at, y(value)])));
  const spells = events
    .filter((event) => event.score && event.sensors?.includes(name))
    .map((event) => {
      const [from, to] = [x(event.row), x(event.end_row ?? Infinity)];
      return element("rect", { class: "spell", "data-state": event.kind, x: from, width: to - from, y: -4, height: 108 });
    });
  const isOneDay = times.at(-1) - times[0] < 86400;
  const when = (at) =>
    times.at(at) > UNIX
      ? moment(new Date(times.at(at) * 1000).toISOString()).slice(...(isOneDay ? [11] : [0, 10]))
      : `reading ${Math.round(rows.at(at))}`;
  return element(
    "figure",
    { "data-state": machine.sensors.includes(name) ? machine.kind : null },
    element(
      "figcaption",
      { class: "bar" },
      element("strong", {}, name),
      element("span", { class: "quiet" }, `${number(observed.at(-1))}, expected ${number(expected.at(-1))}`),
    ),
    element(
      "div",
      { class: "plot" },
      picture("", ...spells, element("path", { class: "band", d: band.join("") }), element("path", { class: "observed", d: path.join("") })),
      element("span", { class: "high" }, number(high)),
      element("span", { class: "low" }, number(low)),
    ),
    element("p", { class: "bar quiet" }, element("span", {}, when(0)), element("span", {}, when(-1))),
  );
}
