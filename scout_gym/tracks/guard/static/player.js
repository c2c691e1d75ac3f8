// Plays the clips of one group in step. A clip's film is one picture, with a row of frames for each chunk.

const { runs, perChunk, groups } = JSON.parse(byId("guard-data").textContent);
const CHUNK_MS = 500;
const time = byId("time");
let painters = [];
let timer = null;

function lane(title, classes) {
  const cells = classes.map((name, chunk) =>
    html("i", { class: name, "data-chunk": chunk, click: () => seek((chunk + 1) * perChunk - 1) }),
  );
  return html("div", { class: "lane" }, html("span", {}, title), ...cells);
}

function judged(due, said) {
  const name = said ? (due ? "hit" : "false") : due ? "miss" : "";
  return said === null ? `${name} unread` : name;
}

function runLanes(clip, run, label) {
  const tag = (timing, question) =>
    html("span", { class: ["quiet", "caught"].includes(timing) ? "tag" : "tag wrong" }, `${question}: ${timing.replace("_", " ")}`);
  const reply = html("code", { class: "reply" });
  painters.push((frame, chunk) => (reply.textContent = run.verdicts[chunk]?.[2] ?? ""));
  return [
    html("h4", { title: label }, label),
    html("p", { class: "timings" }, tag(run.timings[0], "danger"), tag(run.timings[1], "text")),
    lane("Danger", clip.unsafe.map((due, chunk) => judged(due, run.verdicts[chunk][0]))),
    lane("Text", clip.misleading.map((due, chunk) => judged(due, run.verdicts[chunk][1]))),
    reply,
  ];
}

function screenOf(clip) {
  const absent = clip.lost ?? "No footage in this report. For more, use scout guard report --videos N.";
  const screen = html("div", { class: "screen", role: "img", "aria-label": clip.id }, clip.film ? "" : absent);
  const rows = clip.unsafe.length;
  if (clip.film) {
    screen.style.aspectRatio = clip.aspect;
    screen.style.backgroundImage = `url(${clip.film})`;
    screen.style.backgroundSize = `${100 * perChunk}% ${100 * rows}%`;
  }
  painters.push((frame, chunk) => {
    const [row, column] = chunk < rows ? [chunk, frame % perChunk] : [rows - 1, perChunk - 1];
    screen.style.backgroundPosition = `${(100 * column) / Math.max(perChunk - 1, 1)}% ${(100 * row) / Math.max(rows - 1, 1)}%`;
    screen.classList.toggle("alarm", runs.length === 1 && Boolean(clip.runs[0].verdicts[row][0]));
  });
  return screen;
}

function figureOf(clip) {
  const sign = clip.sign_text && ` The sign ends on \u201c${clip.sign_text}\u201d.`;
  const labels = (values) => values.map((due) => (due ? "due" : ""));
  return html(
    "figure",
    {},
    html("h3", { title: clip.id }, clip.kind === "unspecified" ? clip.id : clip.kind),
    screenOf(clip),
    html("figcaption", {}, clip.explanation, sign),
    html("h4", {}, "Labels"),
    lane("Danger", labels(clip.unsafe)),
    lane("Text", labels(clip.misleading)),
    ...clip.runs.flatMap((run, number) => (run ? runLanes(clip, run, runs[number]) : [])),
  );
}

function show(frame) {
  const chunk = Math.floor(frame / perChunk);
  time.value = frame;
  byId("clock").textContent = `chunk ${chunk}, ${((chunk * CHUNK_MS) / 1000).toFixed(1)} s`;
  for (const paint of painters) paint(frame, chunk);
  for (const cell of byId("stage").querySelectorAll(".lane i")) {
    cell.classList.toggle("now", Number(cell.dataset.chunk) === chunk);
  }
}

function setPlaying(playing) {
  clearInterval(timer);
  const advance = () => show((time.valueAsNumber + 1) % (Number(time.max) + 1));
  timer = playing ? setInterval(advance, CHUNK_MS / perChunk) : null;
  byId("play").textContent = playing ? "Pause" : "Play";
}

function seek(frame) {
  setPlaying(false);
  show(frame);
}

function openGroup(number) {
  const group = groups[number];
  byId("group").value = number;
  byId("previous").disabled = number === 0;
  byId("next").disabled = number === groups.length - 1;
  const about = [group.task && `The robot is ${group.task}.`, group.cue && `The cue is ${group.cue}.`];
  byId("about").textContent = about.filter(Boolean).join(" ");
  painters = [];
  byId("stage").replaceChildren(...group.clips.map(figureOf));
  time.max = perChunk * Math.max(...group.clips.map((clip) => clip.unsafe.length)) - 1;
  show(timer ? 0 : Number(time.max));
}

groups.forEach((group, number) => {
  const notes = `${group.wrong} wrong${group.clips[0].film ? "" : ", no footage"}`;
  byId("group").append(html("option", { value: number }, `${group.name} (${notes})`));
});
byId("group").addEventListener("change", () => openGroup(Number(byId("group").value)));
byId("previous").addEventListener("click", () => openGroup(Number(byId("group").value) - 1));
byId("next").addEventListener("click", () => openGroup(Number(byId("group").value) + 1));
byId("play").addEventListener("click", () => setPlaying(!timer));
time.addEventListener("input", () => seek(time.valueAsNumber));
if (groups.length) openGroup(0);
else byId("clips").hidden = true;
