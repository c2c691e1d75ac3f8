// Keys and clicks, as tool calls.

import { byId, draw, isUnsent, showError, watchWithLoupe } from "./draw.js";
import { along, unit } from "./geometry.js";
import { keep, latestFrame, load, task, turn } from "./task.js";

const [STEP_M, TURN_DEG, DEPTH_M, FINE, DRAG_PX] = [0.4, 20, 0.02, 0.25, 6];
const MOVES = { KeyW: [1, 0, 0], KeyS: [-1, 0, 0], KeyD: [0, 1, 0], KeyA: [0, -1, 0], KeyE: [0, 0, 1], KeyQ: [0, 0, -1] };
const TURNS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const SHORTCUTS = { KeyT: "triangulate", Enter: "submit", NumpadEnter: "submit", BracketLeft: "nearer", BracketRight: "deeper" };
const fields = ["x", "y", "z"].map(byId);

// `draft` is of the object in hand: its marked pixel in each frame, the centre that would be submitted, how far that
// has been pushed, and whether the marks have changed since.
const work = { chosen: null, earlier: null, objects: new Map(), draft: null };
let queue = Promise.resolve();
let waiting = 0;
let kept = null;

// Actions run one after another, in the order asked for. After each, the work is saved and the page is drawn.
// An error is shown beside the element `place`.
const action = (place, step) => (...values) => {
  waiting += 1;
  document.body.ariaBusy = true;
  queue = queue.then(async () => {
    let failure = null;
    for (const part of [() => step(...values), save]) await Promise.resolve().then(part).catch((error) => (failure ??= error));
    if (work.draft) draw(work, actions);
    showError(failure?.message ?? "", place);
    waiting -= 1;
    document.body.ariaBusy = waiting > 0;
  });
};

async function save() {
  if (!work.draft || byId("saved").open) return;
  const begun = [...work.objects].filter(([, draft]) => draft.centre || Object.keys(draft.marks).length);
  const drafts = { chosen: work.chosen, earlier: work.earlier, objects: Object.fromEntries(begun) };
  const text = JSON.stringify(drafts);
  if (text !== kept) await keep(drafts);
  kept = text;
}

function setCentre(centre) {
  work.draft.centre = centre;
  fields.forEach((field, axis) => (field.value = centre?.[axis].toFixed(3) ?? ""));
}

function choose(id) {
  if (!work.objects.has(id)) {
    const fix = task.fixes.get(id);
    const marks = Object.fromEntries(fix?.observations.map((seen) => [seen.frame, seen.pixel_xy]) ?? []);
    work.objects.set(id, { marks, centre: task.submitted.get(id) ?? fix?.xyz_m ?? null, pushed_m: 0, stale: false });
  }
  Object.assign(work, { chosen: id, draft: work.objects.get(id) });
  setCentre(work.draft.centre);
}

// Without a pixel, the frame's mark is removed.
function mark(frame, pixel) {
  const { draft } = work;
  if (pixel) draft.marks[frame] = pixel;
  else delete draft.marks[frame];
  draft.stale = Boolean(draft.centre) && Object.keys(draft.marks).length > 1;
}

async function fly(name, given) {
  if (work.draft.marks[latestFrame()]) work.earlier = latestFrame();
  await turn([name, given], ["capture_image"]);
}

async function triangulate() {
  const { draft } = work;
  const observations = Object.entries(draft.marks).map(([frame, pixel_xy]) => ({ frame, pixel_xy }));
  if (observations.length < 2) throw new Error("First click the same point in two photos.");
  const { results } = await turn(["triangulate_observations", { id: work.chosen, observations }]);
  const { pushed_m } = draft;
  Object.assign(draft, { centre: results[0].xyz_m, pushed_m: 0, stale: false });
  push(pushed_m);
}

// Along the line of sight of the photo on the right, so that the point stays put in that one.
function push(metres) {
  const { draft } = work;
  if (!draft.centre) throw new Error("There is no position to push yet. Triangulate first.");
  const sight = unit(along(draft.centre, task.frames.get(work.earlier).xyz_m, -1));
  if (!sight.every(Number.isFinite)) return;
  setCentre(along(draft.centre, sight, metres));
  draft.pushed_m += metres;
}

async function submit() {
  if (work.draft.stale) await triangulate();
  if (!work.draft.centre) throw new Error("There is no position yet. Triangulate, or type all three numbers.");
  const { results } = await turn(["submit_positions", { predictions: [{ id: work.chosen, xyz_m: work.draft.centre }] }]);
  if (!results[0].accepted) throw new Error("That is farther from the start than any object, so it was rejected.");
  const ids = task.entities.map(({ id }) => id);
  const onwards = [...ids.slice(ids.indexOf(work.chosen)), ...ids];
  choose(onwards.find((id) => !task.submitted.has(id)) ?? work.chosen);
}

async function finish() {
  const { more_tasks } = await turn(["finish_mapping"]);
  byId("saved").firstChild.textContent = more_tasks ? "Saved." : "Saved. Your scores are in the terminal.";
  byId("next").hidden = !more_tasks;
  byId("saved").showModal();
}

const actions = {
  choose: action("chosen", choose),
  compareWith: action("earlier", (frame) => (work.earlier = frame)),
  mark: action("live", mark),
  unmark: action("marks", mark),
  move: action("live", (forward, right, up) => fly("move_camera", { forward, right, up })),
  rotate: action("live", (yaw_deg, pitch_deg) => fly("rotate_camera", { yaw_deg, pitch_deg })),
};

// A click marks a pixel. A drag on the camera's photo pulls the view round.
function watchPane(id, frameOf) {
  const overlay = byId(id).querySelector("svg");
  const pixel = (event) => {
    const box = overlay.getBoundingClientRect();
    const { width, height } = task.lens;
    return [((event.clientX - box.x) * width) / box.width, ((event.clientY - box.y) * height) / box.height];
  };
  const bearing = ([u, v]) =>
    [(u - task.lens.cx) / task.lens.fx, (v - task.lens.cy) / task.lens.fy].map((t) => (Math.atan(t) * 180) / Math.PI);
  watchWithLoupe(byId(id));
  overlay.onpointerdown = (down) => {
    if (down.button || !task.lens) return;
    const [from, frame] = [pixel(down), frameOf()];
    overlay.setPointerCapture(down.pointerId);
    overlay.onpointerup = (up) => {
      overlay.onpointerup = null;
      if (Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) < DRAG_PX) actions.mark(frame, from);
      else if (id === "live") actions.rotate(...along(bearing(pixel(up)), bearing(from), -1));
    };
  };
}

function press(code, fine) {
  const scaled = (signs, size) => signs.map((sign) => sign * size * (fine ? FINE : 1));
  if (MOVES[code]) actions.move(...scaled(MOVES[code], STEP_M));
  else if (TURNS[code]) actions.rotate(...scaled(TURNS[code], TURN_DEG));
  else commands[SHORTCUTS[code]]();
}

// A number needs no letter, so a field keeps only the arrows of our keys. Any other, or Escape, leaves it.
function onKey(event) {
  const { code, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const ours = MOVES[code] || TURNS[code] || SHORTCUTS[code];
  if (target.matches("input") && (TURNS[code] || /^[\d.,-]$/.test(event.key))) return;
  if (target.matches("input") && (ours || code === "Escape")) target.blur();
  if (!ours || (target.matches("button, summary") && event.key === "Enter")) return;
  event.preventDefault();
  if (!(event.repeat && waiting)) press(code, event.shiftKey); // A held key must not run on after it is let go.
}

function confirmFinish() {
  const missing = task.entities.length - task.submitted.size;
  const unsent = task.entities.filter(({ id }) => isUnsent(id, work.objects.get(id))).map(({ id }) => id);
  const warnings = [
    missing && `${missing} of ${task.entities.length} objects have no position, and will score 0.`,
    unsent.length && `Your latest work on these is not submitted: ${unsent.join(", ")}.`,
    "A finished home cannot be changed.",
  ];
  byId("confirm").querySelector("p").textContent = warnings.filter(Boolean).join(" ");
  byId("confirm").showModal();
}

const commands = {
  triangulate: action("triangulate", triangulate),
  submit: action("submit", submit),
  nearer: action("depth", () => push(-DEPTH_M)),
  deeper: action("depth", () => push(DEPTH_M)),
  really: action("top", finish),
  next: () => location.reload(),
  finish: action("top", confirmFinish),
};

for (const [id, command] of Object.entries(commands)) byId(id).onclick = command;
for (const key of document.querySelectorAll("[data-key]")) key.onclick = (event) => press(key.dataset.key, event.shiftKey);
for (const field of fields) {
  field.oninput = action("numbers", () => {
    const centre = fields.map((one) => one.valueAsNumber);
    Object.assign(work.draft, { centre: centre.every(Number.isFinite) ? centre : null, pushed_m: 0, stale: false });
  });
}
watchPane("live", latestFrame);
watchPane("earlier", () => work.earlier);
document.addEventListener("keydown", onKey);
// After a click, Enter should submit, and not press that button again.
document.addEventListener("click", (event) => event.detail && event.target.closest("button, summary")?.blur());
byId("saved").oncancel = (event) => event.preventDefault();

action("top", async () => {
  const { chosen, earlier, objects } = await load();
  Object.assign(work, { earlier: earlier ?? task.frames.keys().next().value, objects: new Map(Object.entries(objects)) });
  choose(chosen ?? (task.entities.find(({ id }) => !task.submitted.has(id)) ?? task.entities[0]).id);
})();
