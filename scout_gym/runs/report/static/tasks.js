// Choosing a run, a task, a turn and a target. `view` holds the choice, and `show` draws it.

const block = (id) => JSON.parse(byId(id).textContent);
const { runs, causes, meanings } = block("task-index");
const view = {};

function show(change) {
  Object.assign(view, change);
  const frames = framesInView(view);
  if (!frames.includes(view.frame)) view.frame = frames[0];
  const { turns } = view.task;
  byId("turn").value = view.turn;
  byId("turn-label").textContent = view.turn ? `Turn ${turns[view.turn].number} of ${turns.at(-1).number}` : "Start";
  byId("earlier").disabled = view.turn === 0;
  byId("later").disabled = view.turn === turns.length - 1;
  drawPlan(view, chooseTarget);
  drawFrames(view, (frame) => show({ frame }));
  drawLog(view, (call) => show({ call: call === view.call ? null : call, frame: call.frame }));
  drawVerdict(view.target);
  for (const [target, row] of view.rows) row.classList.toggle("chosen", target === view.target);
}

function goToTurn(turn) {
  if (turn >= 0 && turn < view.task.turns.length) show({ turn, call: null, frame: null });
}

// Go to its triangulation; without one, to the frame that showed it best. Choosing it again lets it go.
function chooseTarget(target) {
  if (target === view.target) show({ target: null, call: null });
  else if (target.evidenceRow === null) goToBestFrame(target);
  else goToCall(target, (call) => call.row === target.evidenceRow);
}

const goToBestFrame = (target) => goToCall(target, (call) => call.frame === target.bestFrame);

// No call took the first frame.
function goToCall(target, isSought) {
  const { turns } = view.task;
  const turn = turns.findIndex((one) => one.calls.some(isSought));
  const call = turns[turn]?.calls.find(isSought);
  show({ target, call, turn: call ? turn : target.bestFrame ? 0 : turns.length - 1, frame: target.bestFrame });
}

function bestFrameLink(target) {
  const click = () => {
    goToBestFrame(target);
    byId("frame").scrollIntoView({ block: "nearest" });
  };
  return target.bestFrame ? html("span", {}, "It is seen best in ", html("button", { click }, target.bestFrame)) : "";
}

const causeOf = (target) => target.cause && html("span", { class: `cause ${target.cause}` }, causes[target.cause]);

function drawVerdict(target) {
  byId("hint").hidden = Boolean(target);
  byId("verdict").hidden = !target;
  if (!target) return;
  const { id, sent, pixelsOn } = target;
  const sentences = [
    target.cause && meanings[target.cause],
    sent && `Submitted ${sent.id === id ? "" : `as ${sent.id}, `}${sent.error.toFixed(2)} m off.`,
    pixelsOn.some((name) => name !== id) && `Its pixels were on: ${[...new Set(pixelsOn)].join(", ")}.`,
  ];
  const words = html("span", {}, sentences.filter(Boolean).join(" "));
  byId("verdict").replaceChildren(html("b", {}, id), causeOf(target) ?? "", words, bestFrameLink(target));
}

function targetRow(target) {
  const choose = () => chooseTarget(target);
  return html(
    "tr",
    { tabindex: 0, click: choose, keydown: (event) => event.key === "Enter" && choose() },
    html("th", { title: target.id }, html("bdi", {}, target.id)),
    html("td", {}, target.iou.toFixed(2)),
    html("td", {}, target.sent ? target.sent.error.toFixed(2) : "–"),
    html("td", {}, causeOf(target) ?? "–"),
  );
}

function drawOutcome(run, task, scene, rows) {
  const { figures } = task;
  const figure = (value, label) => html("span", {}, html("b", {}, `${value}`), ` ${label}`);
  const ending = figures.finished ? "finished" : (figures.ending ?? "unfinished").replaceAll("_", " ");
  byId("task-figures").replaceChildren(
    run.privileged ? html("span", { class: "tag privileged" }, "privileged") : "",
    figure(figures.all_mean_iou.toFixed(3), "mean IoU"),
    figure(`${figures.submitted} of ${figures.targets}`, "submitted"),
    figure(figures.captures, "captures"),
    figures.cost_usd === null ? "" : figure(figures.cost_usd.toFixed(2), "USD"),
    html("span", {}, ending),
  );
  byId("task-notes").replaceChildren(...task.notes.map((note) => html("p", { class: "warning" }, note)));
  for (const [id, url] of [["true-room", scene?.room], ["submitted-room", task.submittedRoom]]) {
    byId(id).parentElement.hidden = !url;
    if (url) byId(id).src = url;
  }
  const headings = ["Target", "IoU", "Off (m)", "Cause"].map((heading) => html("th", {}, heading));
  byId("targets").replaceChildren(html("thead", {}, html("tr", {}, ...headings)), html("tbody", {}, ...rows.values()));
}

function openTask() {
  const run = runs[byId("run-choice").selectedIndex];
  const task = block(run.tasks[byId("task-choice").selectedIndex].block);
  const scene = task.scene && block(task.scene);
  task.turns.unshift({ calls: [], briefing: task.briefing && [...block(task.briefing), ["First message", task.opening]] });
  const captures = task.turns.flatMap((turn) => turn.calls).filter((call) => call.frame && call.camera);
  const cameras = new Map([[START_FRAME, task.start], ...captures.map((call) => [call.frame, call.camera])]);
  const worstFirst = [...task.targets].sort((a, b) => a.iou - b.iou);
  const rows = new Map(worstFirst.map((target) => [target, targetRow(target)]));
  drawOutcome(run, task, scene, rows);
  byId("turn").max = task.turns.length - 1;
  show({ task, scene, cameras, rows, turn: task.turns.length - 1, call: null, frame: null, target: null });
}

// The same task stays open, if the new run has it.
function openRun() {
  const [choice, { tasks }] = [byId("task-choice"), runs[byId("run-choice").selectedIndex]];
  const kept = tasks.findIndex((task) => task.name === choice.value);
  choice.replaceChildren(...tasks.map(({ name, iou }) => new Option(`${name} (${iou.toFixed(2)})`, name)));
  choice.selectedIndex = Math.max(kept, 0);
  openTask();
}

byId("run-choice").append(...runs.map((run) => new Option(run.label + (run.privileged ? " (privileged)" : ""))));
byId("run-choice").addEventListener("change", openRun);
byId("task-choice").addEventListener("change", openTask);
byId("turn").addEventListener("input", (event) => goToTurn(Number(event.target.value)));
byId("earlier").addEventListener("click", () => goToTurn(view.turn - 1));
byId("later").addEventListener("click", () => goToTurn(view.turn + 1));
document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && !event.altKey && !event.target.matches("input, select")) goToTurn(view.turn + step);
});
openRun();
