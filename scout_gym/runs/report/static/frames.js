// One turn's frames, with their marked pixels and the chosen target's boxes.

const START_FRAME = "frame_0000.png";
const MOST_LABELS = 8;
const NEAR_M = 0.02;

const framesOf = (call) => (call.frame ? [call.frame] : (call.marks ?? []).map(([frame]) => frame));
const callsInView = ({ task, turn, call }) => (call?.marks ? [call] : task.turns[turn].calls);

// The frames that the chosen call, or else the turn, took or pointed at; failing those, the latest one.
function framesInView(view) {
  const { task, turn } = view;
  const exists = (frame) => Object.hasOwn(task.frames ?? {}, frame);
  const frames = [...new Set(callsInView(view).flatMap(framesOf))].filter(exists);
  if (frames.length) return frames;
  const earlier = task.turns.slice(0, turn).flatMap((past) => past.calls);
  return [earlier.findLast((past) => past.frame)?.frame ?? START_FRAME].filter(exists);
}

// The pixel of a world point, or null if it is behind the camera.
function pixelOf([x, y, z, ...degrees], [width, height, focal], point) {
  const [yaw, pitch] = degrees.map((angle) => (angle * Math.PI) / 180);
  const [dx, dy, dz] = [point[0] - x, point[1] - y, point[2] - z];
  const [level, left] = [dx * Math.cos(yaw) + dy * Math.sin(yaw), dy * Math.cos(yaw) - dx * Math.sin(yaw)];
  const [forward, up] = [level * Math.cos(pitch) + dz * Math.sin(pitch), dz * Math.cos(pitch) - level * Math.sin(pitch)];
  const scale = (focal ?? height / (2 * Math.tan(HALF_VIEW_RAD))) / forward;
  return forward > NEAR_M ? [width / 2 - scale * left, height / 2 - scale * up] : null;
}

// A corner's number has a bit for each axis, so an edge joins two that differ in one bit.
function wireBox(kind, box, camera, lens) {
  const corners = Array.from({ length: 8 }, (_, n) => pixelOf(camera, lens, [0, 1, 2].map((axis) => box[(n >> axis) & 1][axis])));
  const edges = corners.flatMap((from, n) => [1, 2, 4].filter((bit) => !(n & bit)).map((bit) => [from, corners[n | bit]]));
  const d = edges.filter(([from, to]) => from && to).map(([from, to]) => `M${from}L${to}`).join("");
  return svg("g", { class: `wire ${kind}` }, svg("path", { d }), svg("path", { d }));
}

function targetBoxes({ task, target, cameras }, frame) {
  if (!target || !cameras.has(frame)) return [];
  const wire = (kind, box) => wireBox(kind, box, cameras.get(frame), [...task.size, task.focal]);
  return [target.sent && wire(`sent ${target.cause ?? ""}`, target.sent.box), wire("true", target.box)];
}

function markedFrame(view, frame, large) {
  const [width, height] = view.task.size;
  const marks = callsInView(view).flatMap((call) =>
    (call.marks ?? []).filter(([name]) => name === frame).map(([, u, v]) => ({ u, v, label: call.subject })),
  );
  const radius = width / (large ? 55 : 16);
  const labelled = large && !view.target && marks.length <= MOST_LABELS;
  const mark = ({ u, v, label }) => {
    const side = u > width * 0.7 ? -1 : 1;
    const place = { x: u + side * radius * 1.6, y: v + radius / 2, "text-anchor": side < 0 ? "end" : "start" };
    return svg(
      "g",
      { class: "mark" },
      ...[0, 1].map(() => svg("circle", { cx: u, cy: v, r: radius })),
      labelled && svg("text", { ...place, "font-size": width / 30 }, label),
    );
  };
  const picture = svg("image", { href: view.task.frames[frame], width, height });
  const boxes = large ? targetBoxes(view, frame) : [];
  return svg("svg", { viewBox: `0 0 ${width} ${height}` }, picture, ...boxes, ...marks.map(mark));
}

function drawFrames(view, onFrame) {
  const shown = view.frame
    ? [markedFrame(view, view.frame, true), html("p", {}, view.frame)]
    : [html("p", {}, "No picture of this turn")];
  byId("frame").replaceChildren(...shown);
  const thumbnail = (frame) =>
    html(
      "button",
      { class: frame === view.frame ? "chosen" : "", title: frame, click: () => onFrame(frame) },
      markedFrame(view, frame, false),
    );
  byId("strip").replaceChildren(...framesInView(view).map(thumbnail));
}
