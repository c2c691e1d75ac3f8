// Keys and clicks, as tool calls.

import { byId, draw, watchWithLoupe } from "./draw.js";
import { along, unit } from "./geometry.js";
import { latestFrame, load, task, turn } from "./task.js";

const [STEP_M, TURN_DEG, DEPTH_M, FINE, DRAG_PX] = [0.4, 20, 0.02, 0.25, 6];
const MOVES = { KeyW: [1, 0, 0], KeyS: [-1, 0, 0], KeyD: [0, 1, 0], KeyA: [0, -1, 0], KeyE: [0, 0, 1], KeyQ: [0, 0, -1] };
const TURNS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const SHORTCUTS = { KeyT: "triangulate", Enter: "submit", BracketLeft: "nearer", BracketRight: "deeper" };
const fields = ["x", "y", "z"].map(byId);

// The object in hand: its marked pixel in each frame, and the centre that would be submitted.
const work = { id: null, marks: new Map(), centre: null, earlier: null };
const marksById = new Map();
let queue = Promise.resolve();
let waiting = 0;

// Actions run one after another, in the order asked for, and the page is drawn after each.
const action = (step) => (...values) => {
  waiting += 1;
  document.body.ariaBusy = true;
  queue = queue.then(async () => {
    try {
      byId("message").textContent = "";
      await step(...values);
    } catch (error) {
      byId("message").textContent = error.message;
    }
    if (work.id !== null) draw(work, actions);
    waiting -= 1;
    document.body.ariaBusy = waiting > 0;
  });
};

function setCentre(centre) {
  work.centre = centre ?? null;
  fields.forEach((field, axis) => (field.value = centre?.[axis].toFixed(3) ?? ""));
}

function choose(id) {
  const fix = task.fixes.get(id);
  if (!marksById.has(id)) marksById.set(id, new Map(fix?.observations.map((seen) => [seen.frame, seen.pixel_xy])));
  Object.assign(work, { id, marks: marksById.get(id) });
  setCentre(task.submitted.get(id) ?? fix?.xyz_m);
}

async function fly(name, given) {
  if (work.marks.has(latestFrame())) work.earlier = latestFrame();
  await turn([name, given], ["capture_image"]);
}

async function triangulate() {
  const observations = [...work.marks].map(([frame, pixel_xy]) => ({ frame, pixel_xy }));
  const { results } = await turn(["triangulate_observations", { id: work.id, observations }]);
  setCentre(results[0].xyz_m);
}

// Along the line of sight of the photo on the right, so that the point stays put in that one.
function push(metres) {
  const sight = unit(along(work.centre, task.frames.get(work.earlier).xyz_m, -1));
  if (sight.every(Number.isFinite)) setCentre(along(work.centre, sight, metres));
}

async function submit() {
  if (!work.centre) return;
  const { results } = await turn(["submit_positions", { predictions: [{ id: work.id, xyz_m: work.centre }] }]);
  if (!results[0].accepted) throw new Error("That is farther from the start than any object, so it was rejected.");
  const ids = task.entities.map(({ id }) => id);
  const onwards = [...ids.slice(ids.indexOf(work.id)), ...ids];
  choose(onwards.find((id) => !task.submitted.has(id)) ?? work.id);
}

async function finish() {
  const { more_tasks } = await turn(["finish_mapping"]);
  byId("saved").firstChild.textContent = more_tasks ? "Saved." : "Saved. Your scores are in the terminal.";
  byId("next").hidden = !more_tasks;
  byId("saved").showModal();
}

const actions = {
  choose: action(choose),
  compareWith: action((frame) => (work.earlier = frame)),
  mark: action((frame, pixel) => work.marks.set(frame, pixel)),
  unmark: action((frame) => work.marks.delete(frame)),
  move: action((forward, right, up) => fly("move_camera", { forward, right, up })),
  rotate: action((yaw_deg, pitch_deg) => fly("rotate_camera", { yaw_deg, pitch_deg })),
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

function onKey(event) {
  const typing = event.target.matches("input") && event.code !== "Enter";
  const onButton = event.target.matches("button") && event.code === "Enter";
  if (typing || onButton || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog[open]") || !(MOVES[event.code] || TURNS[event.code] || SHORTCUTS[event.code])) return;
  event.preventDefault();
  if (event.repeat && waiting) return; // A held key must not run on after it is let go.
  const scaled = (signs, size) => signs.map((sign) => sign * size * (event.shiftKey ? FINE : 1));
  if (MOVES[event.code]) actions.move(...scaled(MOVES[event.code], STEP_M));
  else if (TURNS[event.code]) actions.rotate(...scaled(TURNS[event.code], TURN_DEG));
  else commands[SHORTCUTS[event.code]]();
}

const commands = {
  triangulate: action(() => work.marks.size > 1 && triangulate()),
  submit: action(submit),
  nearer: action(() => work.centre && push(-DEPTH_M)),
  deeper: action(() => work.centre && push(DEPTH_M)),
  really: action(finish),
  next: () => location.reload(),
  finish: action(() => {
    const missing = task.entities.length - task.submitted.size;
    const warning = missing ? `${missing} of ${task.entities.length} objects have no position, and will score 0. ` : "";
    byId("confirm").querySelector("p").textContent = `${warning}A finished home cannot be changed.`;
    byId("confirm").showModal();
  }),
};

for (const [id, command] of Object.entries(commands)) byId(id).onclick = command;
for (const field of fields) {
  field.oninput = action(() => {
    const centre = fields.map((one) => one.valueAsNumber);
    work.centre = centre.every(Number.isFinite) ? centre : null;
  });
}
watchPane("live", latestFrame);
watchPane("earlier", () => work.earlier);
document.addEventListener("keydown", onKey);
// After a click, Enter should submit, and not press that button again.
document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
byId("saved").oncancel = (event) => event.preventDefault();

action(async () => {
  await load();
  work.earlier = task.frames.keys().next().value;
  choose((task.entities.find(({ id }) => !task.submitted.has(id)) ?? task.entities[0]).id);
})();
