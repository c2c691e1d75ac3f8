// One turn's words, calls and results.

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
  const briefing = ([title, text]) => html("details", { class: "prompt" }, html("summary", {}, title), text);
  const log = byId("log");
  log.replaceChildren(
    ...(turn.briefing ?? []).map(briefing),
    ...words("thinking", "thinking"),
    ...words("text", "text"),
    ...turn.calls.map(row),
    ...words("notice", "warning"),
  );
  const chosen = log.querySelector(".chosen");
  const hidden = chosen && (chosen.offsetTop < log.scrollTop || chosen.offsetTop > log.scrollTop + log.clientHeight - 60);
  if (!chosen || hidden) log.scrollTop = chosen?.offsetTop ?? 0;
}
