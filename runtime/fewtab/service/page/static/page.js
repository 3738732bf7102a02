// Asks the gateway every two seconds, and shows what has changed.

import { chart, course, element, moment, number } from "./draw.js";

const PACE = 2000, PATIENCE = 15000; // milliseconds
const TRENDS = { worse: "↗ worse", better: "↘ better", steady: "→ steady" };
const find = (selector) => document.querySelector(selector);
const chosen = () => new URLSearchParams(location.hash.slice(1)).get("machine");
const shown = new Map();
let latestRefresh = 0, timer, lastHeard;

async function ask(path, body) {
  const token = localStorage.getItem("fewtab token");
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { ...(body && { "Content-Type": "application/json" }), ...(token && { Authorization: `Bearer ${token}` }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE),
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

// A part is drawn again only when its data change, so that a button stays under the finger.
function show(selector, data, draw) {
  const text = JSON.stringify(data);
  if (shown.get(selector) === text) return;
  shown.set(selector, text);
  find(selector).replaceChildren(...draw(data).filter(Boolean));
}

function badge(state, text = state) {
  return element("span", { class: "state", "data-state": state }, text);
}

function standing(machine) {
  if (["failed", "unreadable"].includes(machine.state)) return machine.cause;
  if (!machine.kind) return machine.learning ?? "";
  const since = `since ${typeof machine.since === "string" ? "" : "reading "}${moment(machine.since)}`;
  const sensors = machine.sensors.slice(0, 3).join(", ") + (machine.sensors.length > 3 ? " and more" : "");
  const kind = machine.kind !== machine.state && machine.score && machine.kind;
  return [kind, machine.fault, `${sensors} ${since}`.trim(), machine.acknowledged && "acknowledged"].filter(Boolean).join(" · ");
}

function predictions(machine) {
  return Object.entries(machine.predictions).map(([target, { value, low, high }]) => {
    const interval = low == null || high == null ? "" : ` (${number(low)} to ${number(high)})`;
    return element("p", { class: "quiet" }, `${target}: ${number(value)}${interval}`);
  });
}

function machineRow(machine, current) {
  const link = { href: `#${new URLSearchParams({ machine: machine.machine })}`, "aria-current": machine.machine === current };
  return element("li", {}, element(
    "a",
    { ...link, "data-state": machine.state },
    element("div", {}, element("strong", {}, machine.machine), " ", badge(machine.state), element("p", { class: "quiet" }, standing(machine)), ...predictions(machine)),
    element("div", {}, course(machine.course ?? []), element("p", { class: `quiet trend ${machine.trend}` }, TRENDS[machine.trend])),
  ));
}

function eventRow(name, event) {
  const button = (label, action) => {
    const node = element("button", {}, label);
    node.onclick = () => teach(name, event, action);
    return node;
  };
  const details = (event.details ?? []).slice(0, 3).map(({ name, observed, expected }) =>
    `${name} ${number(observed)}${expected === undefined ? "" : `, expected ${number(expected)}`}`);
  const end = event.end_row === undefined ? ", still going" : event.end_row > event.row ? ` to ${moment(event.end_time ?? event.end_row)}` : "";
  const marks = [event.fault, event.taught && !event.fault && "marked normal", event.acknowledged && "acknowledged"];
  return element(
    "li",
    { "data-state": event.kind, "data-event": event.id },
    element("p", {}, badge(event.kind), " ", element("strong", {}, [event.cause, ...marks].filter(Boolean).join(" · ")), " ", details.join("; ") || event.sensors?.join(", ")),
    element("p", { class: "quiet" }, `Event ${event.id}, ${event.time ? moment(event.time) : `reading ${event.row}`}${end}`),
    element(
      "p",
      { class: "actions" },
      event.may_acknowledge && !event.acknowledged && button("Acknowledge", "acknowledge"),
      event.may_be_named && !event.taught && button("Name the fault", "fault"),
      event.may_be_normal && !event.taught && button("Mark as normal", "normal"),
      event.taught && button("Undo", "undo"),
    ),
  );
}

// Resolves to the fault's name, or to null if the user cancels.
function confirmed(machine, event, action) {
  const [dialog, input] = [find("dialog"), find("dialog input")];
  find("#question").textContent = action === "fault"
    ? `What was event ${event.id} of ${machine}? Later alarms like it will carry this name.`
    : `Was event ${event.id} a normal way for ${machine} to run? Readings like it will raise no alarm.`;
  input.hidden = input.disabled = action !== "fault";
  input.value = dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue ? input.value : null)));
}

async function teach(machine, event, action) {
  const fault = ["fault", "normal"].includes(action) ? await confirmed(machine, event, action) : "";
  if (fault === null) return;
  find("#said").textContent = await ask("api/lesson", { machine, event: event.id, action, fault }).then(
    ({ done }) => done,
    (error) => `That failed: ${error.message}`,
  );
  refresh();
}

function showPlant(plant, current) {
  const alarms = plant.counts.find(([state]) => state === "alarm");
  document.title = `${alarms ? `(${alarms[1]}) ` : ""}${plant.title} · fewtab`;
  find("#title").textContent = plant.title;
  show("#counts", plant.counts, (counts) => counts.map(([state, count]) => badge(state, `${count} ${state}`)));
  show("#machines", [plant.machines, current], ([machines]) => machines.map((machine) => machineRow(machine, current)));
  find("#notes").textContent = [
    !plant.counts.length && "No machine has sent a reading yet.",
    plant.more && `${plant.more} more are in better shape. Find one by its name.`,
    plant.skipped.count && `${plant.skipped.count} readings were of no machine. The last: ${plant.skipped.why}`,
  ].filter(Boolean).join(" ");
}

function showMachine(machine) {
  find("article").hidden = !machine;
  if (!machine) return;
  show("#heading", machine, () => [
    element("h2", {}, machine.machine, " ", badge(machine.state)),
    element("p", {}, standing(machine)),
    ...predictions(machine),
  ]);
  show("#charts", machine, () => [
    ...machine.charts.map((each) => chart(each, machine)),
    !machine.charts.length && element("p", { class: "quiet" }, "No reading has been judged in this span."),
    machine.more && element("p", { class: "quiet" }, `And ${machine.more} more sensors. Those at fault come first.`),
  ]);
  const events = machine.events.map(({ peak, score, ...event }) => event);
  show("#events", [machine.machine, events], ([name]) => events.map((event) => eventRow(name, event)));
}

async function refresh() {
  const turn = ++latestRefresh;
  clearTimeout(timer);
  try {
    const plant = await ask(`api/plant?${new URLSearchParams({ search: find("#search").value })}`);
    const name = chosen() ?? plant.machines[0]?.machine;
    const query = new URLSearchParams({ name, span: find("#span").value });
    const machine = name && (await ask(`api/machine?${query}`).catch((error) => (error.status === 400 ? null : Promise.reject(error))));
    if (turn !== latestRefresh) return;
    showPlant(plant, name);
    showMachine(machine);
    find("main").classList.toggle("chosen", Boolean(chosen() && machine));
    find("main").hidden = false;
    find("#login").hidden = find("#stale").hidden = true;
    lastHeard = new Date();
  } catch (error) {
    if (turn !== latestRefresh) return;
    const needsToken = error.status === 401, since = lastHeard ? ` This is how things stood at ${lastHeard.toLocaleTimeString()}.` : "";
    find("#login").hidden = !needsToken;
    find("#stale").hidden = needsToken && !localStorage.getItem("fewtab token");
    find("#stale").textContent = error.status ? error.message : `The gateway does not answer.${since}`;
  }
  timer = setTimeout(refresh, PACE);
}

find("#login").onsubmit = (event) => {
  event.preventDefault();
  localStorage.setItem("fewtab token", event.target.token.value.trim());
  refresh();
};
find("#search").oninput = find("#span").onchange = refresh;
window.onhashchange = () => {
  find("#said").textContent = "";
  refresh();
};
refresh();
