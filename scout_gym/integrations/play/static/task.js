// What the player knows: the start pose and the results of their own calls.

export const task = {
  number: 0,
  total: 0,
  lens: null,
  entities: [],
  radius: 0,
  frames: new Map(), // Name to pose, oldest first.
  submitted: new Map(), // Id to centre.
  fixes: new Map(), // Id to its latest triangulation, with its observations.
};

async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server has stopped. Your work is saved: run the same command again to go on.");
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

const post = (path, content) =>
  ask(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ task: task.number, ...content }) });

export const keep = (drafts) => post("drafts", { drafts });

function learn(name, given, result) {
  if (result.error) return;
  if (name === "get_camera_intrinsics") task.lens = result;
  if (name === "list_entities") Object.assign(task, { entities: result.entities, radius: result.target_radius_m });
  if (name === "capture_image") task.frames.set(result.frame, result.pose);
  if (name === "triangulate_observations") task.fixes.set(result.id, { ...result, observations: given.observations });
  if (name === "submit_positions") {
    const rejected = [...result.rejected_unknown_ids, ...result.rejected_outside_radius];
    for (const { id, xyz_m } of given.predictions) if (!rejected.includes(id)) task.submitted.set(id, xyz_m);
  }
}

// One turn of [name, arguments] pairs. A refusal is thrown.
export async function turn(...pairs) {
  const calls = pairs.map(([name, given = {}]) => ({ name, arguments: given }));
  const answer = await post("turn", { calls });
  answer.results.forEach((result, index) => learn(calls[index].name, calls[index].arguments, result));
  const refusal = answer.results.find((result) => result.error);
  if (refusal) throw new Error(refusal.error);
  return answer;
}

// Catch up with the server, after a reload as at the start. Returns the drafts that it has kept.
export async function load() {
  const state = await ask("state");
  Object.assign(task, { number: state.task, total: state.tasks });
  task.frames.set("frame_0000.png", state.start_pose);
  for (const row of state.rows) learn(row.tool, row.arguments, row.result);
  if (!task.lens || !task.entities.length) await turn(["list_entities"], ["get_camera_intrinsics"]);
  return state.drafts;
}

export const latestFrame = () => [...task.frames.keys()].at(-1);
export const frameUrl = (frame) => `frames/${task.number}/${frame}`;
