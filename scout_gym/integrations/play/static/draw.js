// Drawing the page from `task` and `work`. Names are only ever set as text.

import { along, axes, dot, epipolarLine, levelForward, project } from "./geometry.js";
import { frameUrl, latestFrame, task } from "./task.js";

const ZOOM = 4;

export const byId = (id) => document.getElementById(id);
const photo = (frame) => `photo ${Number(frame.match(/\d+/)[0])}`;

export const isUnsent = (id, draft) => Boolean(draft?.centre) && (draft.stale || `${draft.centre}` !== `${task.submitted.get(id)}`);

function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

const dotAt = (kind, point, r) => (point ? [shape("circle", { class: kind, cx: point[0], cy: point[1], r })] : []);
const line = (kind, points) => (points ? [shape("polyline", { class: kind, points: points.join(" ") })] : []);

function button(content, onclick) {
  const element = Object.assign(document.createElement("button"), { onclick });
  element.append(content);
  return element;
}

function drawPane(id, frame, work) {
  const [image, overlay, caption] = byId(id).children;
  const [{ lens }, pose] = [task, task.frames.get(frame)];
  if (image.getAttribute("src") !== frameUrl(frame)) {
    image.src = frameUrl(frame);
    byId("loupe").hidden = true;
  }
  caption.textContent = `${id === "live" ? "Camera" : "Earlier"} · ${photo(frame)}`;
  const { marks, centre } = work.draft;
  const others = Object.entries(marks).filter(([name]) => name !== frame);
  const size = lens.width / 128;
  overlay.setAttribute("viewBox", `0 0 ${lens.width} ${lens.height}`);
  overlay.replaceChildren(
    ...others.flatMap(([name, pixel]) => line("guide", epipolarLine(lens, task.frames.get(name), pixel, pose))),
    ...[...task.submitted.values()].flatMap((centre) => dotAt("sent", project(lens, pose, centre), size)),
    ...dotAt("mark", marks[frame], 2.5 * size),
    ...dotAt("draft", centre && project(lens, pose, centre), size),
  );
}

function drawStrip(work, actions) {
  const strip = byId("strip");
  [...task.frames.keys()].forEach((frame, index) => {
    if (!strip.children[index]) {
      const image = Object.assign(new Image(), { loading: "lazy", alt: photo(frame), src: frameUrl(frame) });
      strip.append(button(image, () => actions.compareWith(frame)));
      strip.scrollTop = strip.scrollHeight;
    }
    strip.children[index].classList.toggle("marked", frame in work.draft.marks);
    strip.children[index].classList.toggle("chosen", frame === work.earlier);
  });
}

function drawEntities(work, actions) {
  const list = byId("entities");
  task.entities.forEach(({ id }, index) => {
    if (!list.children[index]) list.append(button(id, () => actions.choose(id)));
    const row = list.children[index];
    if (id === work.chosen && !row.matches(".chosen")) list.scrollTop = row.offsetTop - list.clientHeight / 2;
    row.classList.toggle("done", task.submitted.has(id));
    row.classList.toggle("unsent", isUnsent(id, work.objects.get(id)));
    row.classList.toggle("chosen", id === work.chosen);
  });
}

// From above, with the start's heading up the page.
function drawMap(work) {
  const poses = [...task.frames.values()];
  const ahead = levelForward(poses);
  const flat = (point) => [-point[1], -dot(point, ahead)];
  const reach = Math.max(task.radius, ...poses.map((pose) => Math.hypot(...flat(pose.xyz_m)))) * 1.08;
  const [here, [forward, left]] = [poses.at(-1).xyz_m, axes(poses.at(-1))];
  const edge = (side) => along(along(here, forward, reach / 3), left, (side * reach * task.lens.cx) / task.lens.fx / 3);
  byId("map").setAttribute("viewBox", `${-reach} ${-reach} ${2 * reach} ${2 * reach}`);
  byId("map").replaceChildren(
    ...dotAt("reach", [0, 0], task.radius),
    ...line("path", poses.map((pose) => flat(pose.xyz_m))),
    ...line("camera", [here, edge(-1), edge(1), here].map(flat)),
    ...[...task.submitted.values()].flatMap((centre) => dotAt("sent", flat(centre), reach / 30)),
    ...dotAt("draft", work.draft.centre && flat(work.draft.centre), reach / 30),
  );
}

function drawAnswer(work, actions) {
  const [fix, { marks, centre, pushed_m, stale }] = [task.fixes.get(work.chosen), work.draft];
  const chips = Object.keys(marks).map((frame) => button(`${photo(frame)} ×`, () => actions.unmark(frame)));
  byId("chosen").textContent = work.chosen;
  const { group } = task.entities.find(({ id }) => id === work.chosen);
  const alike = task.entities.filter((entity) => entity.group === group).length;
  byId("twins").textContent = alike > 1 ? `There are ${alike}: take any that is not done.` : "";
  byId("marks").replaceChildren(...(chips.length ? chips : ["No points yet."]));
  byId("fix").textContent = fix
    ? (fix.caution ?? `Rays ${fix.max_parallax_deg.toFixed(0)}° apart, missing by ${(100 * fix.ray_rms_m).toFixed(1)} cm.`)
    : "";
  byId("stale").hidden = !stale;
  const pushed_cm = Math.round(100 * pushed_m);
  byId("pushed").textContent = pushed_cm ? ` ${Math.abs(pushed_cm)} cm ${pushed_cm > 0 ? "deeper" : "nearer"}` : "";
  byId("triangulate").disabled = chips.length < 2;
  for (const id of ["submit", "nearer", "deeper"]) byId(id).disabled = !centre;
}

// Beside the element that was used, and in view. A photo has it on top, so that nothing moves under the pointer.
export function showError(text, place) {
  const [message, element] = [byId("message"), byId(place)];
  Object.assign(message, { textContent: text, hidden: !text });
  if (!text) return;
  if (element.matches("figure")) element.append(message);
  else element.after(message);
  message.scrollIntoView({ block: "nearest" });
}

// A magnified patch of a photo, beside the pointer.
export function watchWithLoupe(pane) {
  const [[image, overlay], loupe] = [pane.children, byId("loupe")];
  overlay.onpointerleave = () => (loupe.hidden = true);
  overlay.onpointermove = ({ clientX, clientY, buttons }) => {
    const { x, y, width } = overlay.getBoundingClientRect();
    loupe.hidden = Boolean(buttons);
    const shift = (pixels) => `${loupe.clientWidth / 2 - pixels * ZOOM}px`;
    Object.assign(loupe.style, {
      left: `${clientX}px`,
      top: `${clientY}px`,
      backgroundImage: `url("${image.src}")`,
      backgroundSize: `${width * ZOOM}px`,
      backgroundPosition: `${shift(clientX - x)} ${shift(clientY - y)}`,
    });
  };
}

export function draw(work, actions) {
  const counts = [`${task.submitted.size} of ${task.entities.length} submitted`, `${task.frames.size - 1} captures`];
  byId("progress").textContent = [`Home ${task.number} of ${task.total}`, ...counts].join(" · ");
  drawPane("live", latestFrame(), work);
  drawPane("earlier", work.earlier, work);
  drawStrip(work, actions);
  drawEntities(work, actions);
  drawAnswer(work, actions);
  drawMap(work);
}
