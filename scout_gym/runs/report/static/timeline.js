// One turn: its frames with their marked pixels, the model's words, and its calls.

const START_FRAME = "frame_0000.png";
const MOST_LABELS = 8;

const framesOf = (call) => (call.frame ? [call.frame] : (call.marks ?? []).map(([frame]) => frame));

// The frames that the chosen call, or else the turn, took or pointed at; failing those, the latest one.
function framesInView({ task, turn, call }) {
  const calls = call?.marks ? [call] : task.turns[turn].calls;
  const frames = [...new Set(calls.flatMap(framesOf))].filter((frame) => Object.hasOwn(task.frames ?? {}, frame));
  if (frames.length || !task.frames) return frames;
  const earlier = task.turns.slice(0, turn).flatMap((past) => past.calls);
  return [earlier.findLast((past) => past.frame)?.frame ?? START_FRAME];
}

function markedFrame({ task, turn, call }, frame, labelled) {
  const [width, height] = task.size;
  const marks = (call?.marks ? [call] : task.turns[turn].calls).flatMap((one) =>
    (one.marks ?? []).filter(([name]) => name === frame).map(([, u, v]) => ({ u, v, label: one.subject })),
  );
  const radius = width / (labelled ? 55 : 16);
  const mark = ({ u, v, label }) => {
    const side = u > width * 0.7 ? -1 : 1;
    const place = { x: u + side * radius * 1.6, y: v + radius / 2, "text-anchor": side < 0 ? "end" : "start" };
    return svg(
      "g",
      { class: "mark" },
      ...[0, 1].map(() => svg("circle", { cx: u, cy: v, r: radius })),
      labelled && marks.length <= MOST_LABELS && svg("text", { ...place, "font-size": width / 30 }, label),
    );
  };
  const picture = svg("image", { href: task.frames[frame], width, height });
  return svg("svg", { viewBox: `0 0 ${width} ${height}` }, picture, ...marks.map(mark));
}

function drawFrames(view, onFrame) {
  const shown = view.frame
    ? [markedFrame(view, view.frame, true), html("p", {}, view.frame)]
    : [html("p", {}, "Frames need a replay")];
  byId("frame").replaceChildren(...shown);
  const thumbnail = (frame) =>
    html(
      "button",
      { class: frame === view.frame ? "chosen" : "", title: frame, click: () => onFrame(frame) },
      markedFrame(view, frame, false),
    );
  byId("strip").replaceChildren(...framesInView(view).map(thumbnail));
}

function drawLog(view, onCall) {
  const turn = view.task.turns[view.turn];
  const words = (key, kind) => (turn[key] ? [html("p", { class: kind }, turn[key])] : []);
  const row = (call) =>
    html(
      "button",
      { class: `call ${call.refused ? "refused" : ""} ${call === view.call ? "chosen" : ""}`, click: () => onCall(call) },
      html("b", {}, call.tool),
      call.arguments && html("code", {}, call.arguments),
      call.result && html("code", { class: "result" }, `→ ${call.result}`),
    );
  const log = byId("log");
  log.replaceChildren(
    ...words("thinking", "thinking"),
    ...words("text", "text"),
    ...turn.calls.map(row),
    ...words("notice", "warning"),
  );
  const chosen = log.querySelector(".chosen");
  const hidden = chosen && (chosen.offsetTop < log.scrollTop || chosen.offsetTop > log.scrollTop + log.clientHeight - 60);
  if (!chosen || hidden) log.scrollTop = chosen?.offsetTop ?? 0;
}
