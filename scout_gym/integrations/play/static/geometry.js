// Camera arithmetic on what the tools returned. Points are in the task frame.

const NEAR_M = 0.02;
const FAR_M = 60;

export const dot = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);
export const along = (point, direction, distance) => point.map((value, axis) => value + direction[axis] * distance);
export const unit = (vector) => vector.map((value) => value / Math.hypot(...vector));
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];

// Forward, left and up.
export const axes = (pose) => [0, 1, 2].map((column) => pose.camera_to_task_rotation.map((row) => row[column]));

const inCamera = (pose, point) => axes(pose).map((axis) => dot(axis, along(point, pose.xyz_m, -1)));
const toPixel = (lens, [forward, left, up]) => [lens.cx - (lens.fx * left) / forward, lens.cy - (lens.fy * up) / forward];

// Null for a point behind the camera.
export function project(lens, pose, point) {
  const seen = inCamera(pose, point);
  return seen[0] > NEAR_M ? toPixel(lens, seen) : null;
}

export function rayDirection(lens, pose, [u, v]) {
  const direction = [1, (lens.cx - u) / lens.fx, (lens.cy - v) / lens.fy];
  return unit(pose.camera_to_task_rotation.map((row) => dot(row, direction)));
}

// The two ends of the line, in the photo taken at `to`, on which a pixel of the photo at `from` must lie.
export function epipolarLine(lens, from, pixel, to) {
  const ends = [0, FAR_M].map((metres) => inCamera(to, along(from.xyz_m, rayDirection(lens, from, pixel), metres)));
  if (ends.every(([forward]) => forward <= NEAR_M)) return null;
  const step = along(ends[1], ends[0], -1);
  return ends.map((end) => toPixel(lens, end[0] > NEAR_M ? end : along(end, step, (NEAR_M - end[0]) / step[0])));
}

// The level direction of the start's heading. A camera's left is always level, so any turn reveals the vertical.
export function levelForward(poses) {
  const left = [0, 1, 0];
  const turned = poses.map((pose) => cross(left, axes(pose)[1])).find((normal) => Math.hypot(...normal) > 0.05);
  return turned ? cross(left, unit(turned).map((value) => value * Math.sign(turned[2]))) : [1, 0, 0];
}
