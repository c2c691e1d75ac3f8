// The floor plan, in world metres. SVG's y runs down, so every y is negated.

const HALF_VIEW_RAD = 0.5;

function planExtent(task, scene) {
  if (scene) return scene.plan_m;
  const points = [task.start, ...task.targets.flatMap((target) => target.box)];
  const [low, high] = [Math.min, Math.max].map((pick) => [0, 1].map((axis) => pick(...points.map((p) => p[axis]))));
  return [low[0] - 0.5, low[1] - 0.5, high[0] - low[0] + 1, high[1] - low[1] + 1];
}

const middle = ([low, high]) => low.map((value, axis) => (value + high[axis]) / 2);
const polyline = (kind, points) =>
  svg("polyline", { class: kind, points: points.map(([x, y]) => `${x},${-y}`).join(" ") });

function footprint(kind, box, [x, y]) {
  const [width, height] = [box[1][0] - box[0][0], box[1][1] - box[0][1]];
  return svg("rect", { class: kind, x: x - width / 2, y: -y - height / 2, width, height });
}

function viewCone([x, y, , yawDeg], reach) {
  const edge = (side) => {
    const angle = (yawDeg * Math.PI) / 180 + side * HALF_VIEW_RAD;
    return [x + reach * Math.cos(angle), y + reach * Math.sin(angle)];
  };
  return polyline("camera", [[x, y], edge(-1), edge(1), [x, y]]);
}

// The plan as it stood at the end of the turn in view. What is submitted only later is faint.
function drawPlan(view, onTarget) {
  const { task, scene } = view;
  const [left, bottom, width, height] = planExtent(task, scene);
  const calls = task.turns.slice(0, view.turn + 1).flatMap((turn) => turn.calls);
  const cameras = [task.start, ...calls.map((call) => call.camera).filter(Boolean)];
  const stored = new Map(calls.flatMap((call) => call.stored ?? []));
  const atEnd = view.turn === task.turns.length - 1;

  const boxes = task.targets.map((target) => {
    const { sent, box } = target;
    const centre = sent && ((!atEnd && stored.get(sent.id)) || middle(sent.box));
    const later = sent && !atEnd && !stored.has(sent.id) ? "later" : "";
    return svg(
      "g",
      { class: `${target.cause ?? ""} ${target === view.target ? "chosen" : ""}`, click: () => onTarget(target) },
      svg("title", {}, target.id),
      centre && footprint(`sent ${later}`, sent.box, centre),
      centre && polyline(`miss ${later}`, [middle(box), centre]),
      footprint("true", box, middle(box)),
    );
  });
  const rays = (view.call?.point ? view.call.marks : [])
    .filter(([frame]) => view.cameras.has(frame))
    .map(([frame]) => polyline("ray", [view.cameras.get(frame), view.call.point]));
  const stops = [task.start, ...calls.filter((call) => call.tool === "capture_image").map((call) => call.camera)];

  byId("plan").setAttribute("viewBox", `${left} ${-bottom - height} ${width} ${height}`);
  byId("plan").replaceChildren(
    scene ? svg("image", { href: scene.plan, x: left, y: -bottom - height, width, height }) : "",
    polyline("path", cameras),
    polyline("path latest", cameras.slice(-1 - task.turns[view.turn].calls.filter((call) => call.camera).length)),
    ...boxes,
    ...stops.filter(Boolean).map(([x, y]) => svg("circle", { class: "stop", cx: x, cy: -y, r: width / 250 })),
    ...rays,
    viewCone(view.cameras.get(view.frame) ?? cameras.at(-1), width / 12),
  );
}
